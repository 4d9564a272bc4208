"""A page's old text, told by how it differs from the new one, so that the journal grows only with changes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memidx.core.pages.page import CHECKSUM_CHARS, SAVED_MARK

_LONG_LINE_CHARS = 500
_CLAUSE = r"(?s).{1,200}?(?:[.!?,;] |[。！？，；])|.{1,200}"
_CRLF = "crlf"
_CHECKSUMS = "="
_PART = r"(?:([0-9]{1,9})\+)?([0-9]{1,9})"


class Delta(NamedTuple):
    """What it takes to make the old text from the new one.

    `lost` has the passages that only the old text had, with a line break between each two. `parts` lists the
    old text's stretches in order: `120+45` is 45 characters of the new text from offset 120, and `45` is the
    next passage, of that length. `=AbCd` has checksums of the page's mark, which in `lost` would look like a
    key. With no `parts`, `lost` is the whole old text.
    """

    lost: str | None
    parts: str | None = None


class _Stretch(NamedTuple):
    old_start: int
    new_start: int | None  # None if the new text lacks it
    length: int
    is_checksums: bool


def delta_between(old: str | None, new: str | None) -> Delta:
    """Return the delta that leads back from `new` to `old`, in linear time. None stands for no page."""
    if not (old and new):
        return Delta(old)
    # Offsets count a line end as one character, since git may convert the file before an undo.
    plain_old = old.replace("\r\n", "\n")
    parts = [] if plain_old == old else [_CRLF]
    lost = []
    for old_start, new_start, length, is_checksums in _stretches(plain_old, new.replace("\r\n", "\n")):
        passage = plain_old[old_start : old_start + length]
        if new_start is not None:
            parts.append(f"{new_start}+{length}")
        elif is_checksums:
            parts.append(_CHECKSUMS + passage)
        else:
            lost.append(passage)
            parts.append(str(length))
    delta = Delta("\n".join(lost) or None, " ".join(parts))
    return delta if old_text(delta, new) == old else Delta(old)  # mixed line ends need the whole text


def old_text(delta: Delta, new: str | None) -> str | None:
    """Return the text that the delta leads back to. Raises ValueError if it does not fit `new`."""
    if delta.parts is None:
        return delta.lost
    plain_new, lost = (new or "").replace("\r\n", "\n"), delta.lost or ""
    passages, lost_start = [], 0
    for part in delta.parts.removeprefix(_CRLF).split():
        if part.startswith(_CHECKSUMS):
            passages.append(part.removeprefix(_CHECKSUMS))
            continue
        found = re.fullmatch(_PART, part)
        if found is None:
            raise ValueError(part)
        length = int(found[2])
        if found[1]:
            passage = plain_new[int(found[1]) : int(found[1]) + length]
        else:
            passage = lost[lost_start : lost_start + length]
            lost_start += length + 1
        if len(passage) != length:
            raise ValueError(part)
        passages.append(passage)
    if lost_start < len(lost):
        raise ValueError(delta.parts)
    text = "".join(passages)
    return text.replace("\n", "\r\n") if delta.parts.startswith(_CRLF) else text


def _stretches(old: str, new: str) -> list[_Stretch]:
    """Cut the old text into stretches that the new one has too, and those that it lacks."""
    offsets: dict[str, int] = {}
    for offset, unit, _ in _units(new):
        if len(unit) >= CHECKSUM_CHARS:  # pointing at a shorter one costs more than keeping it
            offsets.setdefault(unit, offset)
    stretches: list[_Stretch] = []
    for old_start, unit, is_checksum in _units(old):
        last = stretches[-1] if stretches else None
        if last is None:
            continues = False
        elif last.new_start is None:
            continues = unit not in offsets and is_checksum == last.is_checksums
        else:
            continues = new.startswith(unit, last.new_start + last.length)
        if last and continues:
            stretches[-1] = last._replace(length=last.length + len(unit))
        else:
            stretches.append(_Stretch(old_start, offsets.get(unit), len(unit), is_checksum))
    return stretches


def _units(text: str) -> Iterator[tuple[int, str, bool]]:
    """Yield the pieces that are compared, each with its offset and whether it is one of the mark's checksums.

    A line stays whole, so that `forget` finds a fact's words in it. Only those that grow without end are cut.
    """
    for line in re.finditer(r".*\n|.+", text):
        if re.fullmatch(SAVED_MARK, line[0]):
            pattern = rf"(?s)<!-- \S+ |(?P<checksum>[A-Za-z0-9+/]{{1,{CHECKSUM_CHARS}}})|.+"
        elif len(line[0]) > _LONG_LINE_CHARS:
            pattern = _CLAUSE
        else:
            pattern = r"(?s).+"
        for unit in re.finditer(pattern, line[0]):
            yield line.start() + unit.start(), unit[0], unit.lastgroup == "checksum"
