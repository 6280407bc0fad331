"""Versions of a store's schema.

A store lists its migrations in order. Each is a sequence of SQL statements, the first creates the schema,
and the schema's version is the number that have run. A released migration is never edited.
"""

from collections.abc import Sequence

from penchant.errors import StoreError

Migrations = Sequence[Sequence[str]]


def pending(migrations: Migrations, version: int, store: str) -> list[str]:
    """The statements that bring a store up to date, to be run in one transaction."""
    if version > len(migrations):
        raise StoreError(
            f"{store} has schema version {version}, newer than this release's {len(migrations)}. "
            "It was left untouched: upgrade Penchant."
        )
    return [statement for migration in migrations[version:] for statement in migration]


def not_ours(store: str) -> StoreError:
    return StoreError(f"{store} is not a Penchant store. It was left untouched.")
