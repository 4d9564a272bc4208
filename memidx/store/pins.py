"""`pins.txt`: the facts that the person wants in every briefing. A clone cannot write to it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, Self

from memidx.core.masking import mask_secrets
from memidx.core.text import topic_key
from memidx.store import files
from memidx.store.home import Home


class Pin(NamedTuple):
    """One line of the file. The topic is there because another branch may give the id to another fact."""

    project: str  # its identity; empty for the user's memory
    handle: str
    topic: str

    @classmethod
    def of(cls, project: str | None, handle: str, topic: str | None) -> Self:
        """Return the pin that names this fact."""
        return cls(project or "", handle, topic_key(mask_secrets(topic or "")))


def read_pins(home: Home) -> set[Pin]:
    """Return every project's pins. Raises ReadError."""
    lines = (line.split("\t") for line in files.read_plain(_path(home)).splitlines())
    return {Pin(*fields) for fields in lines if len(fields) == len(Pin._fields)}


@contextmanager
def changing_pins(home: Home) -> Iterator[set[Pin]]:
    """Give the pins, to be changed in place under the lock. Raises ReadError, WriteError."""
    with files.locked(home.own_folder):
        pins = read_pins(home)
        before = pins.copy()
        yield pins
        if pins != before:
            files.write_text(_path(home), "".join("\t".join(pin) + "\n" for pin in sorted(pins)))


def move_pins(home: Home, old: str, new: str) -> None:
    """Give the pins of the project that was at `old` to the one at `new`. Raises ReadError, WriteError."""
    with changing_pins(home) as pins:
        moved = {pin for pin in pins if pin.project == old}
        pins -= moved
        pins |= {pin._replace(project=new) for pin in moved}


def _path(home: Home) -> str:
    return os.path.join(home.own_folder, "pins.txt")
