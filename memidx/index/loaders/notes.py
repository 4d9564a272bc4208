"""The loader of hosts' own notes on a project: a row for each section, with the host's name as `section`."""

import os
from datetime import date
from sqlite3 import Connection

from memidx.core.keywords import recency
from memidx.core.masking import mask_secrets
from memidx.core.rows import Row
from memidx.index.loaders import Traits
from memidx.index.row_table import replace_rows
from memidx.index.row_table import unload as unload
from memidx.store import files
from memidx.store.folder import Folder
from memidx.store.home import Home
from memidx.store.host_notes import LAYOUTS, note_paths

TRAITS = Traits(kinds=("note",), never_shared=True)


def sources(home: Home, folder: Folder) -> dict[str, str]:
    """Return the signature of each note on the folder's project; none for the user's folder."""
    if folder.project is None:
        return {}
    return {path: files.signature(path) for x in LAYOUTS for path in note_paths(home, x, folder.project)}


def load(connection: Connection, file: int, home: Home, folder: Folder, path: str) -> int:
    """Store the note's sections with their secrets masked, and return their count. Raises ReadError."""
    from memidx.core.host_note import passages_of  # slow to import, and most searches load no note

    text = mask_secrets(files.read_plain(path))
    try:
        day = date.fromtimestamp(os.path.getmtime(path)).isoformat()
    except OSError as error:
        raise files.read_error(path, error) from error
    host = _host_of(home, folder.project or "", path)
    rows = [
        Row(
            topic=passage.title,
            content=passage.text,
            section=host,
            at=day,
            project=folder.project,
            path=path,
            kind="note",
            recency=recency(day, None),
            line=passage.line,
        )
        for passage in passages_of(text, os.path.basename(path).removesuffix(".md"))
    ]
    return replace_rows(connection, file, rows)


def _host_of(home: Home, root: str, path: str) -> str:
    """Return the name of the host whose note this is. The last one needs no asking."""
    *others, last = LAYOUTS
    return next((layout for layout in others if path in note_paths(home, layout, root)), last).name
