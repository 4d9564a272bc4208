"""The committed files by which `forget` reaches other clones. They hold ids and hashes, and no text.

Each is a file of its own, so that two branches that both forget something never conflict.
"""

from collections.abc import Iterable
from zlib import crc32

from memidx.core.journal.records import Record, encode_record, forgets_in
from memidx.store import files
from memidx.store.folder import Folder

_PREFIX, _SUFFIX = "forgotten-", ".json"

_without_markers: dict[str, str] = {}  # the signature that each such folder had


def is_marker(name: str) -> bool:
    """Tell whether a file in a memory folder is a marker, by its name."""
    return name.startswith(_PREFIX) and name.endswith(_SUFFIX)


def marker_names(folder: Folder) -> list[str]:
    """Return the names of the folder's markers, sorted. Raises ReadError."""
    return sorted(filter(is_marker, files.names_in(folder.directory))) if folder.project else []


def read_markers(folder: Folder) -> list[Record]:
    """Return the `forget` record in each of the folder's markers. Raises ReadError."""
    paths = (folder.guard(folder.path(name)) for name in marker_names(folder))
    return list(forgets_in(files.read_plain(path).encode() for path in paths))


def markers_if_any(folder: Folder) -> list[Record]:
    """Return `read_markers`, without listing again an unchanged folder that had none. Raises ReadError."""
    signature = files.signature(folder.directory)
    if files.is_unchanged(_without_markers.get(folder.directory), signature):
        return []
    if not marker_names(folder):
        _without_markers[folder.directory] = signature
        return []
    return read_markers(folder)


def write_markers(folder: Folder, forgets: Iterable[Record]) -> None:
    """Give each of a project's `forget` records a marker, unless it has one.

    Hold the lock. Raises MemidxError.
    """
    if folder.project is None:
        return
    present = marker_names(folder)
    for record in forgets:
        name = f"{_PREFIX}{crc32(f'{record.ids} {record.hashes}'.encode()):08x}{_SUFFIX}"
        if name not in present:
            covers = {"ids": record.ids, "hashes": record.hashes, "wordings": record.wordings}
            folder.write(
                folder.path(name), encode_record({"at": record.at, "op": "forget"} | covers).decode()
            )
