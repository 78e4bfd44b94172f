import io

import httpx
import numpy as np
import pytest
from PIL import ExifTags, Image

from deeptag.client import Client, ImageChange, NewKey
from deeptag.core.errors import InvalidInput, NotFound
from tests.photos import photo


def opened(data):
    return Image.open(io.BytesIO(data))


def test_a_master_is_shown_in_detail_without_its_metadata_and_only_to_those_who_may_see_it(
    gateway, client, http, collection, folder, import_folder, ids
):
    upright = np.array(photo().resize((2200, 2000)))
    # Lines that no preview can hold.
    upright[:200, 0::4] = upright[:200, 1::4] = 0
    upright[:200, 2::4] = upright[:200, 3::4] = 255
    tags = {ExifTags.Base.Orientation: 3, ExifTags.Base.Artist: "A private name"}
    Image.fromarray(upright).rotate(180).save(master := folder / "master.tif", tiffinfo=tags)
    import_folder()
    (image_id,) = ids()
    address = f"/v1/collections/{collection}/images/{image_id}/rendition"

    master.rename(away := folder / "away")
    stand_in = http.get(address, params={"size": 4096})
    assert opened(stand_in.content).size == (493, 448)
    away.rename(master)
    full = http.get(address, params={"size": 4096}, headers={"If-None-Match": stand_in.headers["etag"]})
    assert np.abs(np.asarray(opened(full.content), int) - upright).mean() < 3
    assert b"A private name" not in full.content
    assert opened(client.rendition(collection, image_id, 1100)).size == (1100, 1000)
    with pytest.raises(InvalidInput, match="size"):
        client.rendition(collection, image_id, 4097)

    manifest = client.publish(collection, "One", image_ids=[image_id]).url
    public = manifest.replace("manifest.json", f"images/{image_id}/picture")
    published = httpx.get(public, trust_env=False)
    assert opened(published.content).width == 1600

    key = client.issue_key(NewKey(holder="Reader", role="read")).key
    reader = {"Authorization": f"Bearer {key}", "If-None-Match": full.headers["etag"]}

    def statuses():
        visitor = httpx.get(public, headers={"If-None-Match": published.headers["etag"]}, trust_env=False)
        return http.get(address, params={"size": 4096}, headers=reader).status_code, visitor.status_code

    assert statuses() == (304, 304)
    client.update_image(collection, image_id, ImageChange(restricted=True))
    assert statuses() == (404, 404)
    with Client(gateway.url, key) as reading, pytest.raises(NotFound):
        reading.rendition(collection, image_id, 1100)
