"""Reading a journal on from where an earlier reading stopped, if what came before is still the same."""

import os
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple
from zlib import crc32

from memidx.store.journal import opened, rest_of_line

_BLOCK_BYTES = 1 << 20
RECENT_BYTES = 1 << 20  # how much is checked again when a file has only grown


class Bookmark(NamedTuple):
    """An offset in a journal, just after a complete line, with what shows whether the file has changed."""

    offset: int = 0
    checksum: int = 0  # of every byte before `offset`
    recent_checksum: int = 0  # of the last RECENT_BYTES of them
    inode: int = 0
    size: int = 0
    modified: int = 0

    def holds(self, file: BinaryIO, now: os.stat_result) -> bool:
        """Tell whether the bytes before the offset are unchanged.

        After an append this costs the same however long the file. The inode proves nothing, as git reuses it
        for another branch's journal; but a journal that differs anywhere in length has other bytes before the
        offset. Any change but growth has them all checked.
        """
        untouched = (now.st_size, now.st_mtime_ns) == (self.size, self.modified)
        if now.st_size < self.offset:
            return False
        if now.st_ino == self.inode and (now.st_size > self.size or untouched):
            return _recent_checksum(file, self.offset) == self.recent_checksum
        checksum = 0
        for block in blocks(file, 0, self.offset):
            checksum = crc32(block, checksum)
        return checksum == self.checksum

    def after(self, lines: bytes) -> "Bookmark":
        """Return the bookmark moved past these lines, which come next in the file."""
        return self._replace(offset=self.offset + len(lines), checksum=crc32(lines, self.checksum))

    def stamped_with(self, file: BinaryIO, now: os.stat_result) -> "Bookmark":
        """Return the bookmark with the file's present state noted, ready to be stored."""
        recent = self.checksum if self.offset <= RECENT_BYTES else _recent_checksum(file, self.offset)
        return Bookmark(self.offset, self.checksum, recent, now.st_ino, now.st_size, now.st_mtime_ns)


def appended_since(path: str, bookmark: Bookmark) -> bytes | None:
    """Return what follows the bookmark in a journal; None if that has not only grown. Raises ReadError."""
    with opened(path) as file:
        if file is None:
            return None if bookmark.offset else b""
        if not bookmark.holds(file, now := os.fstat(file.fileno())):
            return None
        return b"".join(blocks(file, bookmark.offset, now.st_size))


def blocks(file: BinaryIO, start: int, end: int) -> Iterator[bytes]:
    """Yield the bytes from `start` to `end` in runs of whole lines.

    An unfinished last line comes on its own. Raises ReadError.
    """
    left = end - file.seek(start)
    while block := file.read(min(left, _BLOCK_BYTES)):
        block += rest_of_line(file, left - len(block))
        left -= len(block)
        whole = block.rfind(b"\n") + 1
        if whole > 0:
            yield block[:whole]
        if whole < len(block):
            yield block[whole:]


def _recent_checksum(file: BinaryIO, end: int) -> int:
    start = file.seek(max(0, end - RECENT_BYTES))
    return crc32(file.read(end - start))
