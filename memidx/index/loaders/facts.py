"""The loader of facts. MEMORY.md and ARCHIVE.md are one source, as a move can leave an entry in both."""

from functools import lru_cache
from sqlite3 import Connection

from memidx.core.document import Document, still_archived
from memidx.core.rows import FACT_KINDS, Row, rows_from_facts, with_folded
from memidx.index.audit import sizes
from memidx.index.loaders import Traits
from memidx.index.row_table import replace_rows
from memidx.store.files import ABSENT, UNSETTLED, signature, signature_if_present
from memidx.store.folder import Folder
from memidx.store.home import Home

NAME = "facts"
TRAITS = Traits(kinds=FACT_KINDS)


def sources(home: Home, folder: Folder) -> dict[str, str]:
    """Return one signature for the memory and its archive together, under the memory's path."""
    path = folder.memory
    memory, archive = signature(path), signature_if_present(folder.archive)
    if archive == ABSENT:
        return {} if memory == ABSENT else {path: memory}
    return {path: UNSETTLED if UNSETTLED in (memory, archive) else f"{memory}, {archive}"}


def load(connection: Connection, file: int, home: Home, folder: Folder, path: str) -> int:
    """Store the folder's facts and sizes, and return the number of facts. Raises ReadError."""
    memory, archive = home.documents(folder)
    rows = _rows(folder, memory, archive)
    sizes.store(connection, file, folder, memory, archived=len(rows) - len(memory.facts))
    return replace_rows(connection, file, rows)


def unload(connection: Connection, file: int) -> None:
    """Remove the file's facts and sizes."""
    sizes.drop(connection, file)
    replace_rows(connection, file, ())


def fact_rows(home: Home, folder: Folder) -> list[Row]:
    """Return a folder's facts as rows, straight from its files. Raises ReadError."""
    return _folded_rows(folder, *home.documents(folder))


@lru_cache(maxsize=8)
def _folded_rows(folder: Folder, memory: Document, archive: Document) -> list[Row]:
    return with_folded(_rows(folder, memory, archive))


def _rows(folder: Folder, memory: Document, archive: Document) -> list[Row]:
    retired = still_archived(memory, archive)
    disputed = memory.disputed.union(*(x.conflict_with for x in retired if x.pending and x.overflow))
    return [
        *rows_from_facts(memory.facts, folder.project, folder.memory, "fact", disputed),
        *rows_from_facts(retired, folder.project, folder.archive, "archived", disputed),
    ]
