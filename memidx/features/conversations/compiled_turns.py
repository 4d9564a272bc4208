"""`compiled.txt`: the turns that were handed to an agent, one batch a line. It holds none of their text."""

import os
from collections.abc import Sequence
from zlib import crc32

from memidx.core.digest_format import Turn
from memidx.store import files
from memidx.store.digests import digest_folder
from memidx.store.home import Home

_NAME = "compiled.txt"


def key_of(turn: Turn) -> str:
    """Stays the same when the turn is evicted, or its project moves."""
    return f"{turn.at}/{crc32(turn.user.encode()):08x}"


def batches(home: Home) -> list[set[str]]:
    """The keys of each, oldest first. Raises ReadError."""
    text = files.read_text(os.path.join(digest_folder(home), _NAME)) or ""
    return [set(line.split()) for line in text.removeprefix("\ufeff").splitlines()]


def add_batch(home: Home, turns: Sequence[Turn]) -> None:
    """Raises ReadError, WriteError."""
    path = os.path.join(digest_folder(home), _NAME)
    with files.locked_for_turns(os.path.dirname(path)):
        lines = [*(files.read_text(path) or "").splitlines(), " ".join(map(key_of, turns))]
        files.write_text(path, "\n".join(lines) + "\n")
