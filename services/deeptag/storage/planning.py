"""Keeping PostgreSQL's planner informed. SQLite's has fixed statistics, which a migration wrote."""

import sqlalchemy as sa

_ROWS_WORTH_TELLING = 5000


def tell(connection: sa.Connection, table: sa.Table, added: int) -> None:
    """Autovacuum comes later or never, and until then a new run is taken for one row and read again for each."""
    if connection.dialect.name == "postgresql" and added >= _ROWS_WORTH_TELLING:
        connection.exec_driver_sql(f"ANALYZE (SKIP_LOCKED) {table.name}")
