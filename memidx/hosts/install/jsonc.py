"""Changing one value in a JSON text, with or without comments, and leaving every other byte alone.

Each function raises ValueError, with the cause, for a text that is no JSON object.
"""

import json
import re
from functools import lru_cache
from typing import Any, NamedTuple

from memidx.core.text import BOM, without_bom
from memidx.hosts.install.installer import line_end, with_last_line_ended
from memidx.texts import t

Path = tuple[str | int, ...]

_STRING = r'"[^"\\]*+(?>(?:\\.[^"\\]*+)*)"?'
_COMMENTS = re.compile(rf"({_STRING})|\A{BOM}|//[^\r\n]*|(/\*(?>(?:(?!\*/).)*)\Z)|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMAS = re.compile(rf"({_STRING}|[\[{{]\s*+,)|,(?=\s*+[\]}}])")
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    """One member of an object or a list, with the offsets of its parts in the text."""

    key: str | int
    start: int  # of its key, if it has one
    value: int
    end: int
    comma: int | None


class _Container(NamedTuple):
    """An object or a list: its members, and the offsets of its two brackets."""

    members: list[_Member]
    opening: int
    closing: int


class _Source(NamedTuple):
    """A parsed text. Both copies are as long as the original, so an offset means the same in all three."""

    bare: str  # without comments
    strict: str  # nor commas before closing brackets
    value: dict[str, Any]


def get(text: str, path: Path, kind: type = object) -> Any:
    """Return the value at the path, which must be of this kind; None if it is absent or null."""
    value: Any = _parse(text).value
    for depth, step in enumerate(path):
        _require_type(value, dict if isinstance(step, str) else list, path[:depth])
        value = value.get(step) if isinstance(step, str) else value[step]
        if value is None:
            return None
    _require_type(value, kind, path)
    return value


def put(text: str, path: Path, value: Any) -> str:
    """Return the text with a key set, and the objects on the way to it made."""
    if get(text, path) == value:
        return text
    if get(text, path[:-1]) is None:
        return put(text, path[:-1], {path[-1]: value})
    text = _with_object(text)
    members, opening, closing = _container(text, path[:-1])
    old = _find_member(members, path[-1])
    if old is None:
        return _insert(text, members, opening, closing, json.dumps(path[-1]) + ": ", value)
    indent = _indent_at(text, old.start) if "\n" in text[opening:closing] else None
    return text[: old.value] + _dump(text, value, indent) + text[old.end :]


def append(text: str, path: Path, value: Any) -> str:
    """Return the text with the value added to a list, which is made if need be."""
    if get(text, path, list) is None:
        return put(text, path, [value])
    return _insert(text, *_container(text, path), "", value)


def delete(text: str, path: Path) -> str:
    """Return the text without what is at the path, nor any parent that is left with not even a comment."""
    members, opening, closing = _container(text, path[:-1])
    gone = _member(text, path)
    before, after = text[: gone.start], text[gone.end :]
    if gone.comma is not None:
        after = text[gone.end : gone.comma] + text[gone.comma + 1 :]
    elif len(members) > 1 and (comma := members[-2].comma):
        before = before[:comma] + before[comma + 1 :]
    # The line break before it may be what ends a comment.
    if after.startswith(("\r", "\n")) or "\n" not in before[len(before.rstrip()) :]:
        before = before.rstrip()
    shorter = before + after
    if shorter[opening + 1 : closing - (len(text) - len(shorter))].strip():
        return shorter
    if len(path) > 1:
        label = slice(_member(shorter, path[:-1]).start, opening)
        return delete(shorter, path[:-1]) if shorter[label] == _parse(shorter).bare[label] else shorter
    return "" if without_bom("".join(shorter.split())) == "{}" else shorter


@lru_cache(maxsize=2)
def _parse(text: str) -> _Source:
    def blank(match: re.Match[str]) -> str:
        return match[0] if match.lastindex else re.sub(".", " ", match[0])

    bare = _COMMENTS.sub(blank, text)
    strict = _TRAILING_COMMAS.sub(blank, bare)
    try:
        value = json.loads(strict) if strict.strip() else {}
    except RecursionError as error:
        raise ValueError(t("install.too_deep")) from error
    if not isinstance(value, dict):
        raise ValueError(t("install.not_object"))
    return _Source(bare, strict, value)


def _require_type(value: object, kind: type, path: Path) -> None:
    if not isinstance(value, kind):
        raise ValueError(t(f"install.not_{kind.__name__}", key=".".join(map(str, path))))


def _with_object(text: str) -> str:
    """Return the text with `{}` added, if it is empty or holds only comments."""
    if _parse(text).strict.strip():
        return text
    end = line_end(text)
    return with_last_line_ended(text, end) + "{}" + end


def _skip_space(text: str, at: int) -> int:
    return _SPACE.match(text, at).end()  # type: ignore[union-attr]


def _container(text: str, path: Path) -> _Container:
    """Locate the object or list at the path."""
    source = _parse(text)
    bare, strict = source.bare, source.strict
    opening = _member(text, path).value if path else _skip_space(bare, 0)
    members: list[_Member] = []
    at = _skip_space(bare, opening + 1)
    while bare[at] not in "]}":
        start, key = at, len(members)
        if bare[opening] == "{":
            key, at = _DECODER.raw_decode(strict, at)
            at = _skip_space(bare, _skip_space(bare, at) + 1)
        end = _DECODER.raw_decode(strict, at)[1]
        after = _skip_space(bare, end)
        comma = after if bare[after] == "," else None
        members.append(_Member(key, start, at, end, comma))
        at = after if comma is None else _skip_space(bare, comma + 1)
    return _Container(members, opening, at)


def _member(text: str, path: Path) -> _Member:
    """Locate the member at the path, which must exist."""
    found = _find_member(_container(text, path[:-1]).members, path[-1])
    assert found is not None
    return found


def _find_member(members: list[_Member], key: str | int) -> _Member | None:
    """Return the member with this key, or None. Of two with one key it is the later, as for parsers."""
    return next((member for member in reversed(members) if member.key == key), None)


def _insert(text: str, members: list[_Member], opening: int, closing: int, label: str, value: Any) -> str:
    """Return the text with a last member added, laid out like its neighbours."""
    last = members[-1] if members else None
    if last and "\n" not in text[opening : last.start]:
        return f"{text[: last.end]}, {label}{_dump(text, value, None)}{text[last.end :]}"
    at, end, outer = len(text[:closing].rstrip()), line_end(text), _indent_at(text, opening)
    indent = _indent_at(text, last.start) if last else outer + _indent_step(text)
    member = end + indent + label + _dump(text, value, indent)
    if last is None:
        return text[:at] + member + ("" if "\n" in text[at:closing] else end + outer) + text[at:]
    if last.comma is None:
        return f"{text[: last.end]},{text[last.end : at]}{member}{text[at:]}"
    return f"{text[:at]}{member},{text[at:]}"


def _dump(text: str, value: Any, indent: str | None) -> str:
    """Return the value as JSON in the text's style; on one line if `indent` is None."""
    dumped = json.dumps(value, ensure_ascii=False, indent=None if indent is None else _indent_step(text))
    return dumped.replace("\n", line_end(text) + (indent or ""))


def _indent_at(text: str, at: int) -> str:
    """Return the indentation of the line that holds this offset."""
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _indent_step(text: str) -> str:
    """Return one level of the text's indentation, or two spaces if it has none."""
    found = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    return found[0] if found else "  "
