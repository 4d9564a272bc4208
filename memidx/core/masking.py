"""Makes stored text safe to show to a model or a terminal, and keeps secrets out of what memidx writes."""

import re
from collections import deque
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple
from unicodedata import category, normalize

from memidx.core.secrets import find_secrets
from memidx.core.secrets.injections import find_injections
from memidx.core.secrets.labels import is_bare_secret
from memidx.core.secrets.scanning import Span
from memidx.core.text import around_spans, merged_spans

MASK = "[memidx:masked]"

_ESCAPE_CODE = r"(?:\x1b\[|\x9b)[0-9;?]*+[@-~]"
_CONTROLS = rf"(?>(?:{_ESCAPE_CODE}|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff])+)"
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
_ORDINARY_ASCII = b"\t\n" + bytes(range(0x20, 0x7F))
_PRIVATE_TAG = r"(?ai)<(?:(?P<end>/private\s*+>)|private(?:\s*+>|\s++[\w:-]++\s*+=|(?P<unsure>\s)))"
_MOST_PASSES = 5
_LONGEST_CACHED = 2000


class Masked(NamedTuple):
    """A masked text, and in how many places it was changed."""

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


def mask(text: str, scan: bool = True) -> Masked:
    """Return the text as a model or a terminal may see it.

    Without `scan`, only escape codes and memidx's own tags are made harmless.
    """
    return (_mask_cached if len(text) <= _LONGEST_CACHED else _mask)(text, scan)


def mask_secrets(text: str) -> str:
    """Return the text for a file that memidx writes: its secrets masked, and nothing else changed."""
    return _mask_found(text, _plain(text), find_secrets).text


def mask_secrets_dropped(old: str, new: str) -> str:
    """Return the old text with its secrets masked, but for those on lines that the new text has too."""
    kept = set(_plain(new).split("\n"))

    def find_dropped(plain: str) -> list[Span]:
        return [span for span in find_secrets(plain) if not kept.issuperset(_lines_around(plain, span))]

    return _mask_found(old, _plain(old), find_dropped).text


def with_secrets_of(source: str, masked: str) -> str:
    """Return the masked text with the source's secrets in its masks, in order, if there are as many."""
    plain = _plain(source)
    spans = merged_spans(_in_original(source, plain, find_secrets(plain)))
    first, *rest = masked.split(MASK)
    if len(rest) != len(spans):
        return masked
    return first + "".join(source[start:end] + after for (start, end), after in zip(spans, rest, strict=True))


def mask_under_topic(topic: str | None, content: str) -> str:
    """Return the mask if the content is a bare secret that only its topic gives away, else the content.

    This comes before `mask` or `mask_secrets`, which see no topic.
    """
    if content.isascii() and content.isprintable() and " " in content.strip():  # as nearly every fact is
        return content
    return MASK if topic and is_bare_secret(topic, _plain(content).strip()) else content


def holds_credential(text: str) -> bool:
    """Return whether `mask_secrets` would mask any of the text."""
    return bool(find_secrets(_plain(text)))


def secrets_in(text: str | None) -> set[str]:
    """Return the parts of the text that `mask_secrets` would mask."""
    plain = _plain(text or "")
    return {plain[start:end] for start, end in find_secrets(plain)}


def holds_mask(text: str) -> bool:
    """Return whether the text has been masked somewhere."""
    return MASK in text


def without_private(text: str) -> str:
    """Return the text without its `<private>…</private>` parts. One that is not closed runs to the end.

    A tag may have attributes. With bare words, as in `ssh -i <private key>`, it counts only if it is closed.
    """
    if "<" not in text:
        return text
    spans: list[Span] = []
    sure: list[int] = []  # where the tags start that are still open
    unsure: deque[int] = deque()
    for tag in re.finditer(_PRIVATE_TAG, text):
        if not tag["end"]:
            (unsure if tag["unsure"] else sure).append(tag.start())
        elif sure:
            spans.append((sure.pop(), tag.end()))
        elif unsure:  # any of them may be meant, and the earliest hides most
            spans.append((unsure.popleft(), tag.end()))
    spans += [(start, len(text)) for start in sure]
    return _replace(text, spans, "").text


def _lines_around(text: str, span: Span) -> list[str]:
    """Return the whole lines that the span touches."""
    start, end = span
    line_end = text.find("\n", end)
    return text[text.rfind("\n", 0, start) + 1 : line_end if line_end >= 0 else None].split("\n")


def _mask(text: str, scan: bool) -> Masked:
    plain = _plain(text)
    places = 0
    if len(plain) < len(text):
        text = text.replace("\r\n", "\n")
        text, places = _drop_invisible(text) if scan else re.subn(_CONTROLS, "", text)
        plain = _plain(text)
    if scan:
        text, count = _mask_found(text, plain, _find_sensitive)
        places += count
        if count:
            plain = _plain(text)
    if "<" in plain and ("mem" in (lower := plain.lower()) or "conflicts" in lower):
        openers = [found.span() for found in re.finditer(_TAG_OPENER, plain)]
        text, count = _replace(text, _in_original(text, plain, openers), "&lt;")
        places += count
        if scan:  # `&lt;` may have made a value long enough to count
            text, count = _mask_found(text, _plain(text), _find_sensitive)
            places += count
    return Masked(text, places)


# A hit is masked to be judged and again to be shown, and topics, dates and paths come up again and again.
_mask_cached = lru_cache(maxsize=4096)(_mask)


def _find_sensitive(plain: str) -> list[Span]:
    return find_secrets(plain) + find_injections(plain)


def _plain(text: str) -> str:
    """Return the text as the rules read it: nothing invisible, nothing full-width, and masks blanked."""
    # Translating a whole text is slow, so first see whether its few unusual characters need it.
    unusual = text.encode(errors="surrogatepass").translate(None, _ORDINARY_ASCII)
    if unusual:
        characters = unusual.decode(errors="surrogatepass")
        if characters.translate(_PLAIN) != characters:
            text = _blank_escape_codes(text).translate(_PLAIN)
    # An earlier mask is neither a value nor a part of one.
    return text.replace(MASK, "\0" * len(MASK))


def _blank_escape_codes(text: str) -> str:
    if "\x1b" in text or "\x9b" in text:
        return re.sub(_ESCAPE_CODE, lambda code: "\0" * len(code[0]), text)
    return text


def _visible_positions(text: str) -> list[int]:
    """Return where each character of the plain text stands in the original."""
    return [at for at, char in enumerate(_blank_escape_codes(text)) if _PLAIN[ord(char)]]


def _in_original(text: str, plain: str, spans: list[Span]) -> list[Span]:
    """Return the spans of the original text that match these spans of its plain form."""
    if len(plain) == len(text):
        return spans
    positions = _visible_positions(text)
    return [(positions[start], positions[end - 1] + 1) for start, end in spans]


def _mask_found(text: str, plain: str, find: Callable[[str], list[Span]]) -> Masked:
    """Mask all that `find` finds in the text's plain form."""
    places = 0
    # A mask can lay bare the start of a token that was run together with what it covers.
    for _ in range(_MOST_PASSES):
        if not (spans := find(plain)):
            break
        text, count = _replace(text, _in_original(text, plain, spans), MASK)
        places += count
        plain = _plain(text)
    return Masked(text, places)


def _replace(text: str, spans: list[Span], marker: str) -> Masked:
    """Put the marker in place of each span. Spans that overlap become one marker."""
    kept = around_spans(text, spans)
    return Masked(marker.join(kept), len(kept) - 1)


def _drop_invisible(text: str) -> Masked:
    """Remove invisible characters, except joiners that belong to the spelling."""
    gaps = []
    start = 0
    for end in (*_visible_positions(text), len(text)):
        if end > start and not _is_needed_joiner(text, start, end):
            gaps.append((start, end))
        start = end + 1
    return _replace(text, gaps, "")


def _is_needed_joiner(text: str, start: int, end: int) -> bool:
    """Return whether the span is a joiner in an emoji, or in a script such as Persian or Hindi."""
    if start == 0 or text[start:end] not in _JOINERS:
        return False
    before = text[start - 1]
    return (
        "\u0600" <= before < "\u2e80"
        or before >= "\U0001f000"
        or before in "©®"
        or text[end : end + 1] == "\u20e3"
    )
