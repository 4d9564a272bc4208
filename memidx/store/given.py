"""What each conversation has been given from memory. These files name facts, and hold none of their text."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import NamedTuple

from memidx.errors import ReadError
from memidx.store import files
from memidx.store.conversation_state import file_stem, has_types_of
from memidx.store.home import Home
from memidx.types import Scope

SUBAGENT_MARK = "/"  # stands between a conversation's session and the id of its subagent
_KEPT_SECONDS = 90 * 86400


class Delivery(NamedTuple):
    """One fact that reached a conversation, or that it was told to disregard."""

    at: str
    reason: str  # briefing, added, corrected, replaced, removed, prompt, file, error, tool, host or failure
    scope: Scope
    handle: str
    topic: str | None
    fingerprint: str
    file: str | None = None  # the one that brought it


class GivenLedger:
    """One conversation's deliveries, and the memory as it was when the conversation last heard of it."""

    def __init__(self) -> None:
        self.session = ""
        self.project: str | None = None  # its identity
        self.briefed = False
        self.compacted = False  # whether a briefing is due because of a compaction
        self.context_tokens = 0
        self.deliveries: list[Delivery] = []
        self.lost = 0  # how many of the first deliveries a compaction has taken from the model
        self.known: list[str] = []  # the fingerprints of the facts that were in use
        self.marked: list[str] = []  # `FINGERPRINT:CHECKSUM` of each doubt that the model has seen
        self.signatures: list[str] = []  # of the memory files
        self.has_all = False  # whether every fact that could be given has been

    def start_anew(self, compacted: bool) -> None:
        """Note that the model's context holds nothing of what it was given."""
        self.briefed, self.compacted, self.context_tokens = False, compacted, 0
        self.lost = len(self.deliveries)

    def held(self) -> dict[str, Delivery]:
        """Return, by fingerprint, the facts that are in the model's context and were not taken back."""
        held: dict[str, Delivery] = {}
        for delivery in self.deliveries[self.lost :]:
            if delivery.reason in ("removed", "replaced"):
                held.pop(delivery.fingerprint, None)
            elif delivery.reason != "failure":  # which names a place in a digest, and no fact
                held[delivery.fingerprint] = delivery
        return held


def read_given_ledger(home: Home, session: str) -> GivenLedger:
    """Return the conversation's ledger. A missing or broken one is new, which costs one more briefing."""
    return _read(_path(home, session))


@contextmanager
def changing_given_ledger(home: Home, session: str) -> Iterator[GivenLedger]:
    """Give the ledger, to be changed in place under a lock: hooks run side by side. Raises WriteError."""
    with files.locked_for_turns(_folder(home)):
        ledger = read_given_ledger(home, session)
        ledger.session = session
        before = json.dumps(vars(ledger))
        yield ledger
        if json.dumps(vars(ledger)) != before:
            files.write_text(_path(home, session), json.dumps(vars(ledger)))


def newest_given_ledgers(home: Home) -> Iterator[GivenLedger]:
    """Yield every conversation's ledger, the last written first. Raises ReadError."""
    return map(_read, sorted(_paths(home), key=_modified, reverse=True))


def remove_old_ledgers(home: Home) -> None:
    """Remove the ledgers of conversations that have long been idle. Raises ReadError, WriteError."""
    for path in _paths(home):
        if _modified(path) < time.time() - _KEPT_SECONDS:
            files.remove(path)


def _read(path: str) -> GivenLedger:
    with suppress(ReadError, ValueError, TypeError, LookupError):
        stored, ledger = json.loads(files.read_plain(path)), GivenLedger()
        fields = {name: stored[name] for name in vars(ledger)}
        deliveries = list(map(Delivery._make, fields.pop("deliveries")))
        are_texts = set(map(type, chain.from_iterable(deliveries))) <= {str, type(None)}
        if are_texts and has_types_of(fields, vars(ledger)):
            vars(ledger).update(fields, deliveries=deliveries)
            return ledger
    return GivenLedger()


def _folder(home: Home) -> str:
    return os.path.join(home.own_folder, "given")


def _path(home: Home, session: str) -> str:
    return os.path.join(_folder(home), f"{file_stem(session)}.json")


def _paths(home: Home) -> list[str]:
    names = files.names_in(_folder(home))
    return [os.path.join(_folder(home), name) for name in names if name.endswith(".json")]


def _modified(path: str) -> float:
    with suppress(OSError):
        return os.path.getmtime(path)
    return 0.0
