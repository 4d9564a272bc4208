"""A memory's facts for a hook, which cannot afford to parse a large archive at every event."""

import os
from contextlib import suppress
from functools import lru_cache

from memidx.core.rows import Row, row_from_columns
from memidx.index.database import SCHEMA_VERSION
from memidx.store import derived, files
from memidx.store.folder import Folder
from memidx.store.home import Home

_WORTH_KEEPING_BYTES = 16_000  # less is parsed about as quickly as it is loaded


def rows_of(home: Home, folder: Folder) -> list[Row]:
    """Return the folder's facts and archived facts as the files have them now. Raises ReadError."""
    signatures = _signatures(folder)
    if files.UNSETTLED in signatures or _size(folder) < _WORTH_KEEPING_BYTES:
        return _parsed(home, folder)
    return _stored(home, folder, signatures)


@lru_cache(maxsize=4)
def _stored(home: Home, folder: Folder, signatures: tuple[str, ...]) -> list[Row]:
    columns = derived.remembered(
        home,
        f"rows of {folder}",
        f"{SCHEMA_VERSION} {signatures}",
        lambda: list(map(tuple, _parsed(home, folder))),
        is_current=lambda: _signatures(folder) == signatures,
    )
    return list(map(row_from_columns, columns))


def _parsed(home: Home, folder: Folder) -> list[Row]:
    from memidx.index.loaders.facts import fact_rows  # a hook that finds the rows stored does without it

    return fact_rows(home, folder)


def _signatures(folder: Folder) -> tuple[str, ...]:
    return files.signature(folder.memory), files.signature_if_present(folder.archive)


def _size(folder: Folder) -> int:
    total = 0
    for path in (folder.memory, folder.archive):
        with suppress(OSError):
            total += os.path.getsize(path)
    return total
