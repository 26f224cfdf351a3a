"""The catalog's tables, and the cursors of their change feeds."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "catalog_tables",
        sa.Column("id", sa.Text),
        sa.Column("folder_id", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("folded", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("location", sa.Text),
        sa.Column("definition", sa.JSON),
        sa.Column("description", sa.Text, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("defined_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_catalog_tables"),
        sa.ForeignKeyConstraint(["folder_id"], ["folders.id"], "fk_catalog_tables_folder_id"),
        sa.Index("ix_catalog_tables_folded", "folded", "folder_id", unique=True),
    )
    op.create_table(
        "cursors",
        sa.Column("id", sa.Text),
        sa.Column("table_id", sa.Text, nullable=False),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("delta_id", sa.Text, nullable=False),
        sa.Column("position", sa.BigInteger),
        sa.Column("pending", sa.BigInteger),
        sa.Column("windows", sa.BigInteger, nullable=False),
        sa.Column("resets", sa.Integer, nullable=False),
        sa.Column("moved_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_cursors"),
        sa.ForeignKeyConstraint(
            ["table_id"], ["catalog_tables.id"], "fk_cursors_table_id", ondelete="CASCADE"
        ),
        sa.Index("ix_cursors_table_id", "table_id", "owner", unique=True),
    )
