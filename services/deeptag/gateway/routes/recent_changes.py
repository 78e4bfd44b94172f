"""For the web app. The change feed runs the other way, and begins with every image."""

import sqlalchemy as sa

from deeptag.core.fields import Page
from deeptag.gateway.parameters import Caller, Limit, Name, Services, router_for
from deeptag.storage.tables import changes, images

router = router_for("Staying in step")

_LOOKED_AT = 10_000


@router.get("/collections/{name}/recently-changed", include_in_schema=False)
def list_recently_changed(services: Services, caller: Caller, name: Name, limit: Limit = 100) -> Page[int]:
    with services.catalogue.view(caller, name) as view:
        query = (
            sa.select(changes.c.image_id)
            .join(images, images.c.id == changes.c.image_id)
            .where(changes.c.collection_id == view.id, changes.c.kind != "fingerprinted", view.visible)
            .order_by(changes.c.number.desc(), changes.c.image_id.desc())
        )
        latest = dict.fromkeys(view.connection.scalars(query.limit(_LOOKED_AT)).all())
    return Page(items=list(latest)[:limit], next_cursor=None)
