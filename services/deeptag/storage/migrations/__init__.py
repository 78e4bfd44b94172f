from pathlib import Path

import sqlalchemy as sa

from deeptag.core.errors import Conflict

_FOLDER = Path(__file__).parent


def is_current(connection: sa.Connection) -> bool:
    known = sorted(script.name[:4] for script in (_FOLDER / "versions").glob("[0-9]*.py"))
    if not sa.inspect(connection).has_table("alembic_version"):
        return False
    current = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
    if current not in known:
        raise Conflict(
            f"this catalogue was written by a newer DeepTag (schema {current}); upgrade to open it"
        )
    return bool(current == known[-1])


def upgrade(connection: sa.Connection) -> None:
    """Bring the schema up to date, in the caller's transaction."""
    if is_current(connection):
        return
    # Alembic takes longer to import than most commands take to run.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    command.upgrade(config, "head")
