"""The words of a file, spelled so that SQLite's FTS5 keeps their case and their underscores."""

import os
import stat
import string
from contextlib import suppress

from memidx.store.files import open_to_read

_LARGEST_FILE = 8 * 1024 * 1024
_SNIFFED_BYTES = 8000  # as in git, a zero byte among these makes a file binary


def _spelling_of(byte: int) -> int:
    """Return a space for all but a word's characters. FTS5 takes any past ASCII as a letter, unfolded."""
    if chr(byte) in string.ascii_uppercase + "_":
        return byte + 128
    return byte if chr(byte) in string.ascii_lowercase + string.digits else ord(" ")


_SPELLING = bytes(map(_spelling_of, range(256)))


def spelled(text: str) -> str:
    """Return a word as `words_of` spells it."""
    return words_of(text.encode()).strip()


def words_of(content: bytes) -> str:
    """Return the content's words, each between spaces; none if it is binary or huge."""
    if len(content) > _LARGEST_FILE or b"\0" in content[:_SNIFFED_BYTES]:
        return " "
    return f" {content.translate(_SPELLING).decode('latin-1')} "


def words_on_disk(top: str, path: str) -> str | None:
    """Return the words of a file's path and content, or None if it is not there. No link is followed."""
    whole = os.path.join(top, path)
    try:
        found = os.lstat(whole)
    except OSError:
        return None
    words = words_of(path.encode())
    if stat.S_ISREG(found.st_mode) and found.st_size <= _LARGEST_FILE:
        with suppress(OSError), open_to_read(whole) as file:
            words += words_of(file.read())
    return words
