"""The feed of turns. All digests are listed under the user's folder, and each row names its own project."""

import os
from contextlib import suppress
from sqlite3 import Connection
from zlib import crc32

from memidx.errors import ReadError
from memidx.index.items import replace_rows
from memidx.index.items import unload as unload
from memidx.rules.digests import Turn
from memidx.rules.keywords import recency
from memidx.rules.masking import mask_secrets
from memidx.rules.rows import Row
from memidx.store.digests import digest_folder, ignored_projects, read_turns
from memidx.store.files import UNSETTLED
from memidx.store.folder import Folder
from memidx.store.home import Home
from memidx.store.sessions import signatures


def sources(home: Home, folder: Folder) -> dict[str, str]:
    if folder.project:
        return {}
    directory = digest_folder(home)
    # Which rows a file gives also depends on the projects that are ignored.
    ignored = "\0".join(sorted(ignored_projects(home)))
    suffix = f" {crc32(os.fsencode(ignored))}" if ignored else ""
    with suppress(ReadError):
        return {
            f"{directory}{os.sep}{name}": signature if signature == UNSETTLED else signature + suffix
            for name, signature in signatures(directory).items()
        }
    return {directory: UNSETTLED}  # loading it fails, which is how the fault gets reported


def load(connection: Connection, file: int, home: Home, folder: Folder, path: str) -> int:
    ignored, scan = ignored_projects(home), home.settings().sensitive_scan
    rows = [_row(turn, scan) for turn in read_turns(path) if turn.text and turn.project not in ignored]
    return replace_rows(connection, file, rows)


def _row(turn: Turn, scan: bool) -> Row:
    text = "\n".join(filter(None, (turn.user, turn.assistant)))
    content = mask_secrets(text) if scan else text  # the older plugin stored secrets as they came
    rest = (0, 0, 0, "", "", recency(turn.at, None))  # `find` never looks at turns
    return Row(None, None, content, turn.at, None, None, turn.project, turn.path, "turn", *rest, turn.line)
