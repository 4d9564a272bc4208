"""Recognising a forgotten text when it comes again, without keeping any of it."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from zlib import crc32

from memidx.core.text import around_spans

_UNIT = r"[A-Za-z0-9]+|\S"  # so that `Use Go` is no part of `Use Google`
_PLAIN_UNIT = r"[A-Za-z0-9]+|[^\s*`]"  # without the marks of bold, italics and code
_ANCHORS = 1 << 16  # few enough that many words share each
_EVERYDAY = "[A-Za-z][a-z]{0,7}(?: [a-z]{1,8})?|[\u4e00-\u9fff]{1,3}"
_TELLING_BYTES = 30  # anyone may write a shorter heading or line of code, such as `make test`


class Fingerprint(NamedTuple):
    """Stands for a text in any case and spacing, as a row of units: words, and single other characters."""

    units: int
    anchor: int  # of its longest unit, by which the places that are worth hashing are found
    anchor_place: int
    hash: str


def is_everyday(text: str) -> bool:
    """Tell whether a text is one or two short words, or up to three Chinese characters, as anyone may say."""
    return bool(re.fullmatch(_EVERYDAY, text))


def is_telling(text: str) -> bool:
    """Tell whether a passage is so long that whoever says it is quoting."""
    return len(text.encode(errors="replace")) >= _TELLING_BYTES


def fingerprints_of(text: str) -> set[Fingerprint]:
    """Return the fingerprints of a text that is not blank: as it is and, of several words, unmarked."""
    patterns = (_UNIT, _PLAIN_UNIT) if len(text.split()) > 1 else (_UNIT,)
    found = set()
    for units in filter(None, (re.findall(pattern, text) for pattern in patterns)):
        longest = max(units, key=len)
        found.add(Fingerprint(len(units), _anchor(longest), units.index(longest), _hash(units)))
    return found


class Matcher:
    """Finds the texts that have these fingerprints, in a time that hardly grows with their number."""

    def __init__(self, fingerprints: Iterable[Fingerprint]) -> None:
        self._hashes: set[str] = set()
        self._shapes: dict[int, set[tuple[int, int]]] = {}  # by anchor: its place, and the count of units
        for fingerprint in fingerprints:
            self._hashes.add(fingerprint.hash)
            shape = fingerprint.anchor_place, fingerprint.units
            self._shapes.setdefault(fingerprint.anchor, set()).add(shape)

    def replace(self, text: str, replacement: str) -> str:
        """Return the text with the replacement for each match, also one with some words in bold or code."""
        if not (shapes := self._shapes_in(text)):
            return text
        patterns = (_UNIT, _PLAIN_UNIT) if "*" in text or "`" in text else (_UNIT,)
        spans = [span for pattern in patterns for span in self._spans(text, pattern, shapes)]
        return replacement.join(around_spans(text, spans))

    def may_be_in(self, text: str) -> bool:
        """Tell quickly whether the text could hold a match."""
        return bool(self._shapes_in(text))

    def _shapes_in(self, text: str) -> dict[str, set[tuple[int, int]]]:
        """Return, for each of the text's units that is an anchor, how a match would lie around it."""
        units = set(re.findall(_UNIT, " ".join(set(text.split()))))  # most words come again and again
        return {unit: shapes for unit in units if (shapes := self._shapes.get(_anchor(unit)))}

    def _spans(
        self, text: str, pattern: str, shapes: dict[str, set[tuple[int, int]]]
    ) -> Iterator[tuple[int, int]]:
        """Yield where the matches stand, among the units that the pattern finds."""
        units = re.findall(pattern, text)
        matches = [
            (at - place, at - place + count)
            for at, unit in enumerate(units)
            if unit in shapes
            for place, count in shapes[unit]
            if place <= at <= len(units) - count + place
            and _hash(units[at - place : at - place + count]) in self._hashes
        ]
        found = list(re.finditer(pattern, text)) if matches else []
        return ((found[start].start(), found[end - 1].end()) for start, end in matches)


def _anchor(unit: str) -> int:
    return crc32(unit.lower().encode(errors="replace")) % _ANCHORS


def _hash(units: list[str]) -> str:
    from hashlib import sha256  # slow to import, and most texts get nowhere near a match

    return sha256(" ".join(units).lower().encode(errors="replace")).hexdigest()
