"""Folders, flows, versions, drafts and runs."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "upgrades",
        sa.Column("revision", sa.Text),
        sa.Column("headrace", sa.Text, nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("revision", name="pk_upgrades"),
    )
    op.create_table(
        "folders",
        sa.Column("id", sa.Text),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("parent_id", sa.Text, index=True),
        sa.PrimaryKeyConstraint("id", name="pk_folders"),
        sa.ForeignKeyConstraint(["parent_id"], ["folders.id"], "fk_folders_parent_id"),
    )
    op.create_table(
        "flows",
        sa.Column("id", sa.Text),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("folder_id", sa.Text, index=True),
        sa.Column("path", sa.Text),
        sa.Column("base", sa.Text, nullable=False),
        sa.Column("node_count", sa.Integer, nullable=False),
        sa.Column("updated_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_flows"),
        sa.UniqueConstraint("path", name="uq_flows_path"),
        sa.ForeignKeyConstraint(["folder_id"], ["folders.id"], "fk_flows_folder_id"),
    )
    op.create_table(
        "versions",
        sa.Column("flow_id", sa.Text),
        sa.Column("number", sa.Integer, autoincrement=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("saved_at", sa.DateTime, nullable=False),
        sa.Column("note", sa.Text, nullable=False),
        sa.Column("document", sa.JSON, nullable=False),
        sa.Column("content", sa.LargeBinary),
        sa.PrimaryKeyConstraint("flow_id", "number", name="pk_versions"),
        sa.ForeignKeyConstraint(
            ["flow_id"], ["flows.id"], "fk_versions_flow_id", ondelete="CASCADE"
        ),
    )
    op.create_table(
        "drafts",
        sa.Column("flow_id", sa.Text),
        sa.Column("user_id", sa.Text),
        sa.Column("revision", sa.Text, nullable=False),
        sa.Column("document", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("flow_id", "user_id", name="pk_drafts"),
        sa.ForeignKeyConstraint(["flow_id"], ["flows.id"], "fk_drafts_flow_id", ondelete="CASCADE"),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Text),
        sa.Column("flow_id", sa.Text),
        sa.Column("flow_name", sa.Text, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("engine", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("started_at", sa.DateTime, nullable=False, index=True),
        sa.Column("finished_at", sa.DateTime),
        sa.Column("outputs", sa.JSON, nullable=False),
        sa.Column("error", sa.Text),
        sa.Column("log", sa.JSON, nullable=False),
        sa.Column("process", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_runs"),
        sa.ForeignKeyConstraint(["flow_id"], ["flows.id"], "fk_runs_flow_id", ondelete="SET NULL"),
        sa.Index("ix_runs_flow_id", "flow_id", "started_at"),
    )
