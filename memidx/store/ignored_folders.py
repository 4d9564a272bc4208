"""The file by which an ignored folder outside git stays ignored when it is renamed, moved or copied.

An inode would not do: once the folder is deleted, the next new one gets it.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from zlib import crc32

from memidx.errors import MemidxError
from memidx.store import files
from memidx.store.projects import Project

_MARKER = ".memidx-ignored"


def mark_folder(project: Project) -> None:
    """Write or remove the marker of a project outside git, if its folder is there and can be written."""
    if project.repository or not os.path.isdir(project.path):
        return
    path = os.path.join(project.path, _MARKER)
    with suppress(MemidxError):
        files.remove(path)  # it may be a link
        if project.ignored:
            files.write_text(path, _name_of(project))


def was_ignored_at_another_path(root: str, known: Mapping[str, Project]) -> bool:
    """Tell whether this folder, or an unlisted one above it, has the marker of a line that is ignored."""
    names = {_name_of(project) for project in known.values() if project.ignored and not project.repository}
    while names and root not in known and root != os.path.dirname(root):
        with suppress(MemidxError):
            if files.read_plain(os.path.join(root, _MARKER)).strip() in names:
                return True
        root = os.path.dirname(root)
    return False


def _name_of(project: Project) -> str:
    return f"{crc32(os.fsencode(project.path)):08x}"
