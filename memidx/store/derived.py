"""What one hook worked out from a memory, kept for the next. It is as disposable as the index.

These files hold facts' words, so they are removed whenever the index is discarded or built anew.
"""

import marshal
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar
from zlib import crc32

from memidx.errors import MemidxError
from memidx.store import files
from memidx.store.home import Home

T = TypeVar("T", bound=list[Any] | dict[Any, Any])

_CHECKSUM_BYTES = 4


def remembered(home: Home, name: str, key: str, make: Callable[[], T], is_current: Callable[[], bool]) -> T:
    """Return what was stored under this name for the same key, or else `make()`, which goes to `keep`."""
    value: T | None = stored(home, name, key)
    if value is None:
        keep(home, name, key, value := make(), is_current)
    return value


def stored(home: Home, name: str, key: str) -> Any:
    """Return what was kept under this name for the same key; None if there is no such thing."""
    with suppress(OSError, ValueError, EOFError, TypeError), open(_path(home, name), "rb") as file:
        head, data = file.read(_CHECKSUM_BYTES), file.read()
        if head == _head(name, key, data):
            return marshal.loads(data)
    return None


def keep(home: Home, name: str, key: str, value: Any, is_current: Callable[[], bool]) -> None:
    """Store a value that is made of plain built-in types, if the home folder allows.

    `is_current` says whether what it was made from still stands; it is asked after storing, so that a
    `forget` which ran meanwhile leaves nothing behind.
    """
    path, data = _path(home, name), marshal.dumps(value)
    with suppress(MemidxError), files.locked_for_turns(_folder(home)):
        files.write_text(path, _head(name, key, data) + data, durable=False)  # the checksum shows damage
        if not is_current():
            files.remove(path)


def discard(home: Home) -> None:
    """Remove all that is stored. Raises MemidxError."""
    if os.path.isdir(folder := _folder(home)):
        with files.locked_for_turns(folder):
            for name in files.names_in(folder):
                if not name.endswith((".lock", ".gitignore")):
                    files.remove(os.path.join(folder, name))


def checksum(text: str) -> str:
    """Return a short name that differs for different texts."""
    data = text.encode(errors="backslashreplace")
    return f"{crc32(data):08x}{crc32(data[::-1]):08x}"


def _head(name: str, key: str, data: bytes) -> bytes:
    """Return what a file starts with if it is undamaged, and was made for this key."""
    return crc32(data, crc32(f"{name} {key}".encode(errors="backslashreplace"))).to_bytes(_CHECKSUM_BYTES)


def _path(home: Home, name: str) -> str:
    return os.path.join(_folder(home), checksum(name))


def _folder(home: Home) -> str:
    return os.path.join(home.index_folder, "derived")
