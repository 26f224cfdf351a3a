"""Opening the database. All that is particular to SQLite is here."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, create_engine, inspect, select, text
from sqlalchemy.exc import DatabaseError, OperationalError

from headrace.errors import HeadraceError
from headrace.workspace.tables import now, upgrades

MIGRATIONS = Path(__file__).parent / "migrations"
_WAIT_SECONDS = 30


def open_database(path: Path, migrations: Path = MIGRATIONS) -> Engine:
    """The database, made or brought up to date if need be."""
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": _WAIT_SECONDS},
        # The driver's own transactions leave out reads and changes to tables.
        isolation_level="AUTOCOMMIT",
        max_overflow=-1,
    )
    try:
        with FileLock(path.with_suffix(".lock")):
            _bring_up_to_date(engine, path, migrations)
    except BaseException as error:
        engine.dispose()
        if isinstance(error, DatabaseError):
            raise HeadraceError(
                f"cannot open the workspace database {path}: {error.orig}",
                "Restore it from a copy, or move it away to start an empty workspace.",
            ) from None
        raise
    return engine


@contextmanager
def transaction(engine: Engine, *, writes: bool, foreign_keys: bool = True) -> Iterator[Connection]:
    """Writers take turns from their first read, so what they have read cannot go stale."""
    try:
        with engine.connect() as connection:
            connection.exec_driver_sql(f"PRAGMA foreign_keys = {foreign_keys:d}")
            connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
            try:
                yield connection
            except BaseException:
                connection.rollback()
                raise
            connection.commit()
    except OperationalError as error:
        raise HeadraceError(f"cannot use {engine.url.database}: {error.orig}") from error


def _bring_up_to_date(engine: Engine, path: Path, migrations: Path) -> None:
    # A migration's file is named after its revision, so Alembic is not needed to list them.
    known = sorted(file.name[:4] for file in migrations.glob("versions/[0-9]*.py"))
    with engine.connect() as connection:
        current = _revision(connection)
        if current and current not in known:
            writer = select(upgrades.c.headrace).where(upgrades.c.revision == current)
            raise HeadraceError(
                f"{path} was upgraded by Headrace {connection.scalar(writer) or 'of a later date'} "
                f"to schema {current}, and Headrace {version('headrace')} reads up to {known[-1]}",
                f"Upgrade Headrace, or restore a copy from {path.parent / 'backups'}.",
            )
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
    is_new = current is None
    for revision in known[known.index(current) + 1 if current else 0 :]:
        if current and not is_new:
            _back_up(path, current)
        _migrate(engine, migrations, revision)
        current = revision


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


def _back_up(path: Path, revision: str) -> None:
    """Through SQLite, because a copy of the file would lack what is still in its log."""
    backup = path.parent / "backups" / f"{path.stem}-{revision}-{now():%Y%m%dT%H%M%S%f}.db"
    backup.parent.mkdir(exist_ok=True)
    draft = backup.with_suffix(".partial")
    try:
        with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(draft)) as copy:
            source.backup(copy)
        draft.replace(backup)
    except sqlite3.Error as error:
        raise HeadraceError(f"cannot back up {path}, so it was not upgraded: {error}") from None
    finally:
        draft.unlink(missing_ok=True)


def _migrate(engine: Engine, migrations: Path, revision: str) -> None:
    # Alembic is slow to import, and most starts have nothing to migrate.
    from alembic import command, config  # noqa: PLC0415

    # SQLite alters a table by copying and dropping it, which would cascade to its children.
    with transaction(engine, writes=True, foreign_keys=False) as connection:
        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", str(migrations).replace("%", "%%"))
        command.upgrade(settings, revision)
        connection.execute(
            upgrades.insert().values(revision=revision, headrace=version("headrace"), at=now())
        )
