"""The loader of turns. All digests are listed under the user's folder; each row names its own project."""

import os
import time
from sqlite3 import Connection
from zlib import crc32

from memidx.core.digest_format import Turn
from memidx.core.keywords import recency
from memidx.core.masking import mask_secrets
from memidx.core.rows import Row
from memidx.core.text import encodable
from memidx.errors import ReadError
from memidx.index.loaders import Traits
from memidx.index.row_table import replace_rows
from memidx.index.row_table import unload as unload
from memidx.store.digests import digest_folder, digest_names, read_turns
from memidx.store.files import UNSETTLED, signature
from memidx.store.folder import Folder
from memidx.store.home import Home

TRAITS = Traits(kinds=("turn",), holds_conversations=True, newest_first=True)

_MANY = 500
_TRUSTED_SECONDS = 1.0

_last_look: tuple[object, float, dict[str, str]] = None, 0.0, {}


def sources(home: Home, folder: Folder) -> dict[str, str]:
    """Return the signature of each digest; none for a project's folder.

    Checking thousands of files takes far longer than a search, so a run of searches shares one check.

    That hides, for a second, only an edit in place: memidx's own writes change the folder's signature.
    """
    global _last_look
    if folder.project:
        return {}
    directory = digest_folder(home)
    # Which rows a file gives also depends on the projects that are ignored, and on masking.
    ignored = crc32(os.fsencode("\0".join(sorted(home.ignored_projects()))))
    stamp = f"{ignored} {home.settings().sensitive_scan}"
    key, now = (directory, stamp, signature(directory)), time.monotonic()
    seen, at, found = _last_look
    if key != seen or UNSETTLED in key or now > at + _TRUSTED_SECONDS:
        found = _signatures(directory, stamp)
        if len(found) > _MANY and UNSETTLED not in found.values():
            _last_look = key, now, found
    return found


def _signatures(directory: str, stamp: str) -> dict[str, str]:
    """Return each digest's signature with `stamp` added, so that changed settings reload it."""
    try:
        paths = [f"{directory}{os.sep}{name}" for name in digest_names(directory) if encodable(name) == name]
    except ReadError:
        return {directory: UNSETTLED}  # loading it fails too, which is how the fault gets reported
    return {path: now if (now := signature(path)) == UNSETTLED else f"{now} {stamp}" for path in paths}


def load(connection: Connection, file: int, home: Home, folder: Folder, path: str) -> int:
    """Store the digest's turns, but for ignored projects', and return their count. Raises ReadError."""
    ignored, scan = home.ignored_projects(), home.settings().sensitive_scan
    rows = [_row(turn, scan) for turn in read_turns(path) if turn.text and turn.project not in ignored]
    return replace_rows(connection, file, rows)


def _row(turn: Turn, scan: bool) -> Row:
    text = "\n".join(filter(None, (turn.user, turn.assistant)))
    content = mask_secrets(text) if scan else text  # the older plugin stored secrets as they came
    return Row(
        content=content,
        kind="turn",
        project=turn.project,
        path=turn.path,
        line=turn.line,
        recency=recency(turn.at, None),
        at=turn.at,
    )
