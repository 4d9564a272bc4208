"""Reading zstd, in which DSH keeps its transcripts and Codex its old ones."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, cast

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_READ_BYTES = 1 << 14
_PIECE_BYTES = 1 << 20


@contextmanager
def decompressed(path: str) -> Iterator[BinaryIO]:
    """Open a compressed file for reading. Raises OSError, also if it turns out to be damaged."""
    try:
        with zstd.open(path) as file:
            yield cast(BinaryIO, file)
    except (zstd.ZstdError, EOFError) as error:
        raise OSError(str(error)) from error


def next_frame(file: BinaryIO, most: int) -> bytes | None:
    """Return the frame at the file's offset, or None if it holds over `most` bytes, and move to its end.

    Raises EOFError if it is not all written yet, and ValueError if it is damaged.
    """
    frame = zstd.ZstdDecompressor()
    pieces, size = [], 0
    while not frame.eof:
        packed = b""
        if frame.needs_input and not (packed := file.read(_READ_BYTES)):
            raise EOFError
        try:
            piece = frame.decompress(packed, _PIECE_BYTES)
        except zstd.ZstdError as error:
            raise ValueError(error) from error
        size += len(piece)
        if size <= most:
            pieces.append(piece)
    file.seek(file.tell() - len(frame.unused_data))
    return b"".join(pieces) if size <= most else None
