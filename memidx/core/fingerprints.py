"""Recognising a forgotten text when it comes again, without keeping any of it."""

import re
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple
from zlib import crc32

_UNIT = r"[A-Za-z0-9]+|\S"  # so that `Use Go` is no part of `Use Google`
_ANCHORS = 1 << 16  # few enough that many words share each


class Fingerprint(NamedTuple):
    """Stands for a text in any case and spacing, as a row of units: words, and single other characters."""

    units: int
    anchor: int  # of its longest unit, by which the places that are worth hashing are found
    anchor_place: int
    hash: str


def fingerprint_of(text: str) -> Fingerprint:
    """Return the fingerprint of a text that is not blank."""
    units = re.findall(_UNIT, text)
    longest = max(units, key=len)
    return Fingerprint(len(units), _anchor(longest), units.index(longest), _hash(units))


def with_matches_replaced(text: str, fingerprints: Sequence[Fingerprint], replacement: str) -> str:
    """Return the text with the replacement for each stretch that has one of the fingerprints."""
    anchors = {unit: _anchor(unit) for unit in set(re.findall(_UNIT, text))}
    present = set(anchors.values())
    if not (likely := [x for x in fingerprints if x.anchor in present]):
        return text
    found = list(re.finditer(_UNIT, text))
    units, spans = [match[0] for match in found], []
    for fingerprint in likely:
        for start in range(len(units) - fingerprint.units + 1):
            end = start + fingerprint.units
            is_anchored = anchors[units[start + fingerprint.anchor_place]] == fingerprint.anchor
            if is_anchored and _hash(units[start:end]) == fingerprint.hash:
                spans.append((found[start].start(), found[end - 1].end()))
    kept, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            kept.append(text[done:start])
        done = max(done, end)
    return replacement.join([*kept, text[done:]])


def _anchor(unit: str) -> int:
    return crc32(unit.lower().encode(errors="replace")) % _ANCHORS


def _hash(units: list[str]) -> str:
    return sha256(" ".join(units).lower().encode(errors="replace")).hexdigest()
