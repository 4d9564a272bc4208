"""Making stored text safe to show to a model or a terminal, and keeping secrets out of what memidx writes."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple
from unicodedata import category, normalize

from memidx.core.secrets import INJECTIONS, SECRETS, Scanner

MASK = "[memidx:masked]"

_ESCAPE_CODE = r"(?:\x1b\[|\x9b)[0-9;?]*+[@-~]"
_CONTROLS = rf"(?:{_ESCAPE_CODE}|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff])++"
_OUR_TAG = r"(?:(?:project_|user_)?memory(?:_\w*+)?|conflicts|memidx[\w-]*+)(?![\w-])"
_TAG_OPENER = rf"(?ai)<(?={_OUR_TAG}|\s*+/\s*+{_OUR_TAG}|\s++{_OUR_TAG}\s*+>)"
# Letters and marks by category, which yet show nothing: fillers and variation selectors.
_BLANKS = (
    (0x034F, 0x034F),
    (0x115F, 0x1160),
    (0x17B4, 0x17B5),
    (0x180B, 0x180F),
    (0x2060, 0x206F),
    (0x3164, 0x3164),
    (0xFE00, 0xFE0F),
    (0xFFA0, 0xFFA0),
    (0xE0000, 0xE0FFF),
)
_JOINERS = ("\u200c", "\u200d", "\ufe0e", "\ufe0f", "\ufe0f\u200d")
_PASSES = 3

_find_secrets = Scanner(SECRETS)
_find_sensitive = Scanner(SECRETS + INJECTIONS)

Span = tuple[int, int]


class Masked(NamedTuple):
    text: str
    places: int


class _PlainCharacters(dict[int, str | None]):
    """A `str.translate` table, filled as characters are met: invisible ones go, wide ones become ASCII."""

    def __missing__(self, code: int) -> str | None:
        char = chr(code)
        plain: str | None = char
        if 0x4E00 <= code <= 0x9FFF or char in "\n\t":
            pass
        elif category(char) in ("Cc", "Cf", "Cs") or any(low <= code <= high for low, high in _BLANKS):
            plain = None
        elif len(narrow := normalize("NFKC", char)) == 1 and narrow.isascii():
            plain = narrow
        self[code] = plain
        return plain


_PLAIN = _PlainCharacters({0x2028: "\n", 0x2029: "\n"})


class _Reading(NamedTuple):
    """A text as the patterns read it, and where each of its characters stands in the original."""

    plain: str
    origins: Sequence[int]

    def locate(self, found: re.Match[str]) -> Span:
        start, end = found.span(found.lastindex or 0)
        return self.origins[start], self.origins[end - 1] + 1


def _read(text: str) -> _Reading:
    origins: Sequence[int] = range(len(text))
    if not (text.isascii() and text.isprintable()):
        if "\x1b" in text or "\x9b" in text:
            text = re.sub(_ESCAPE_CODE, lambda code: "\0" * len(code[0]), text)
        plain = text.translate(_PLAIN)
        if len(plain) < len(text):
            origins = [at for at, char in enumerate(text) if _PLAIN[ord(char)]]
        text = plain
    # An earlier mask is neither a value nor a part of one.
    return _Reading(text.replace(MASK, "\n" * len(MASK)), origins)


def mask(text: str, scan: bool = True) -> Masked:
    """The text for a model or a terminal, and in how many places it was changed.

    Without `scan`, only escape codes and memidx's own tags are made harmless.
    """
    return (_remembered if len(text) <= _REMEMBERED_CHARS else _mask)(text, scan)


def _mask(text: str, scan: bool) -> Masked:
    reading = _read(text)
    places = 0
    if len(reading.plain) < len(text):
        text = text.replace("\r\n", "\n")
        text, places = _drop_invisible(text) if scan else re.subn(_CONTROLS, "", text)
        reading = _read(text)
    if scan:
        text, count, reading = _cover(text, reading, _find_sensitive)
        places += count
    if "<" in reading.plain and ("mem" in (lower := reading.plain.lower()) or "conflicts" in lower):
        text, count = _replace(
            text, list(map(reading.locate, re.finditer(_TAG_OPENER, reading.plain))), "&lt;"
        )
        places += count
        if scan:  # `&lt;` may have made a value long enough to count
            text, count, _ = _cover(text, _read(text), _find_sensitive)
            places += count
    return Masked(text, places)


# A hit is masked to be judged and again to be shown, and topics, dates and paths come up again and again.
_REMEMBERED_CHARS = 2000
_remembered = lru_cache(maxsize=4096)(_mask)


def mask_secrets(text: str) -> str:
    """The text for a file that memidx writes: its secrets masked, and nothing else changed."""
    return _cover(text, _read(text), _find_secrets)[0]


def holds_credential(text: str) -> bool:
    """Whether there is an unmistakable one. Much that gets masked is only likely to be a secret."""
    return any(shape.is_credential(found) for shape, found in _find_secrets(_read(text).plain))


def holds_mask(text: str) -> bool:
    return MASK in text


def _cover(text: str, reading: _Reading, find: Scanner) -> tuple[str, int, _Reading]:
    """The text with its finds masked, how many they were, and the new reading."""
    places = 0
    # A mask can lay bare the start of a token that was run together with what it covers.
    for _ in range(_PASSES):
        if not (spans := [reading.locate(found) for _, found in find(reading.plain)]):
            break
        text, count = _replace(text, spans, MASK)
        places, reading = places + count, _read(text)
    return text, places, reading


def _replace(text: str, spans: list[Span], marker: str) -> Masked:
    """Spans that overlap become one marker."""
    kept = []
    done = 0
    for start, end in sorted(spans):
        if start >= done:
            kept.append(text[done:start])
        done = max(done, end)
    return Masked(marker.join([*kept, text[done:]]), len(kept))


def _drop_invisible(text: str) -> Masked:
    gaps = []
    start = 0
    for end in (*_read(text).origins, len(text)):
        if end > start and not _shapes_its_neighbours(text, start, end):
            gaps.append((start, end))
        start = end + 1
    return _replace(text, gaps, "")


def _shapes_its_neighbours(text: str, start: int, end: int) -> bool:
    """Emoji, and scripts such as Persian and Hindi, are spelt with joiners; Latin and Chinese are not."""
    if start == 0 or text[start:end] not in _JOINERS:
        return False
    before = text[start - 1]
    return (
        "\u0600" <= before < "\u2e80"
        or before >= "\U0001f000"
        or before in "©®"
        or text[end : end + 1] == "\u20e3"
    )
