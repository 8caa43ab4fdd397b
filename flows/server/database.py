"""The database of a server that we start."""

from __future__ import annotations

from importlib import metadata
from pathlib import Path


def database_in(folder: Path) -> Path:
    """Each version of Prefect has a database of its own, so none is ever migrated."""
    return folder / f"prefect-{metadata.version('prefect')}.db"


def create_database(database: Path) -> None:
    """Make an empty database in place of any other version's, unless it is there already.

    The tables come straight from Prefect's models: its migrations take a hundred times as long.
    """
    import sqlalchemy
    from prefect.server.database.orm_models import Base

    if database.exists():
        return
    for outdated in database.parent.glob("prefect-*"):
        outdated.unlink()
    for table in Base.metadata.tables.values():  # The models declare some indexes twice.
        table.indexes = set({index.name: index for index in table.indexes}.values())
    draft = database.with_suffix(".draft")  # So that a kill leaves no database half made.
    engine = sqlalchemy.create_engine(sqlalchemy.URL.create("sqlite", database=str(draft)))
    with engine.begin() as connection:
        connection.exec_driver_sql("BEGIN")  # Otherwise each table waits for the disk.
        Base.metadata.create_all(connection, checkfirst=False)
    engine.dispose()
    draft.rename(database)
