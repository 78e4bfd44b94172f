"""Thesauri, and what files brought with them."""

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    pass
