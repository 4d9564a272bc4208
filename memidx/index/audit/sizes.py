"""The size of each MEMORY.md and of its sections, recorded while the facts' loader has it parsed."""

import json
from collections import Counter
from sqlite3 import Connection

from memidx.core.document import Document
from memidx.store.folder import Folder


def store(connection: Connection, file: int, folder: Folder, memory: Document, archived: int) -> None:
    """Store the file's size and counts of entries, in all and by section."""
    entries = Counter([fact.section for fact in memory.facts])
    pending = Counter([fact.section for fact in memory.facts if fact.pending])
    sections = [
        (name, size, entries[name], pending[name])
        for name, size in _section_bytes(memory).items()
        if name or entries[name]
    ]
    counts = memory.size, entries.total(), pending.total(), archived
    connection.execute(
        "INSERT OR REPLACE INTO sizes VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (file, folder.project or "", folder.memory, *counts, json.dumps(sections)),
    )


def drop(connection: Connection, file: int) -> None:
    """Remove what is stored about the file's size."""
    connection.execute("DELETE FROM sizes WHERE file = ?", (file,))


def _section_bytes(memory: Document) -> Counter[str | None]:
    """Return the bytes under each `##` heading, in file order; None is for those above the first."""
    headings = [heading for heading in memory.headings if heading.level == 2]
    bounds = [0, *(heading.line for heading in headings), len(memory.lines)]
    sizes: Counter[str | None] = Counter()
    for at, name in enumerate([None, *(heading.text or None for heading in headings)]):
        sizes[name] += len("".join(memory.lines[bounds[at] : bounds[at + 1]]).encode())
    return sizes
