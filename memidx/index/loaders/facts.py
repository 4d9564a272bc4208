"""The feed of facts. MEMORY.md and ARCHIVE.md are one source, as a move can leave an entry in both."""

from functools import lru_cache, partial
from sqlite3 import Connection

from memidx.core.document import Document, still_archived
from memidx.core.fact import Fact
from memidx.core.keywords import recency
from memidx.core.rows import Row
from memidx.core.text import fold
from memidx.index.audit import sizes
from memidx.index.row_table import replace_rows
from memidx.store.files import ABSENT, UNSETTLED, rare_signature, signature
from memidx.store.folder import Folder
from memidx.store.home import Home
from memidx.types import Kind

_new_row = partial(tuple.__new__, Row)  # twice as quick as its constructor


def sources(home: Home, folder: Folder) -> dict[str, str]:
    path = folder.memory
    memory, archive = signature(path), rare_signature(folder.archive)
    if archive == ABSENT:
        return {} if memory == ABSENT else {path: memory}
    return {path: UNSETTLED if UNSETTLED in (memory, archive) else f"{memory}, {archive}"}


def load(connection: Connection, file: int, home: Home, folder: Folder, path: str) -> int:
    memory, archive = home.documents(folder)
    rows = _rows(folder, memory, archive)
    sizes.note(connection, file, folder, memory, archived=len(rows) - len(memory.facts))
    return replace_rows(connection, file, rows)


def unload(connection: Connection, file: int) -> None:
    sizes.drop(connection, file)
    replace_rows(connection, file, ())


def fact_rows(home: Home, folder: Folder) -> list[Row]:
    """A scope's facts, straight from its files. Raises ReadError."""
    return _rows(folder, *home.documents(folder))


@lru_cache(maxsize=8)
def _rows(folder: Folder, memory: Document, archive: Document) -> list[Row]:
    retired = still_archived(memory, archive)
    return [
        *_file_rows(memory.facts, folder.project, folder.memory, "fact", memory.disputed),
        *_file_rows(retired, folder.project, folder.archive, "archived", frozenset()),
    ]


def _file_rows(
    facts: list[Fact], project: str | None, path: str, kind: Kind, disputed: frozenset[str]
) -> list[Row]:
    topics = {topic: fold(topic or "") for topic in {fact.topic for fact in facts}}
    return [
        _new_row(
            (
                fact.id,
                fact.topic,
                fact.content,
                fact.at,
                fact.section,
                fact.area,
                project,
                path,
                kind,
                int(fact.pending),
                int(fact.id in disputed),
                int(fact.obsolete),
                topics[fact.topic],
                fold(fact.content),
                recency(fact.at, fact.id),
                fact.start + 1,
            )
        )
        for fact in facts
    ]
