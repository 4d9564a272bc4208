"""Changing one value in a JSON text, with or without comments, and leaving every other byte alone.

Each function raises ValueError, with the cause, for a text that is no JSON object.
"""

import json
import re
from functools import lru_cache
from typing import Any, NamedTuple

from memidx.texts import t

Path = tuple[str | int, ...]

_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?'
_COMMENTS = re.compile(rf"({_STRING})|\A\ufeff|//[^\r\n]*|(/\*(?:(?!\*/).)*+\Z)|/\*.*?\*/", re.DOTALL)
_LAST_COMMAS = re.compile(rf"({_STRING}|[\[{{]\s*+,)|,(?=\s*+[\]}}])")
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | int
    start: int  # of its key, if it has one
    value: int
    end: int
    comma: int | None


class _Source(NamedTuple):
    """Both texts are as long as the original, so a place in one is a place in all."""

    bare: str  # without comments
    strict: str  # nor commas before closing brackets
    value: dict[str, Any]


def get(text: str, path: Path, kind: type = object) -> Any:
    """The value at the path, which must be of this kind; None if it is absent or null."""
    value: Any = _parse(text).value
    for depth, step in enumerate(path):
        _expect(value, dict if isinstance(step, str) else list, path[:depth])
        value = value.get(step) if isinstance(step, str) else value[step]
        if value is None:
            return None
    _expect(value, kind, path)
    return value


def put(text: str, path: Path, value: Any) -> str:
    """Sets a key, making the objects on the way to it."""
    if get(text, path) == value:
        return text
    if get(text, path[:-1]) is None:
        return put(text, path[:-1], {path[-1]: value})
    text = _with_object(text)
    members, opening, closing = _container(text, path[:-1])
    old = _find(members, path[-1])
    if old is None:
        return _insert(text, members, opening, closing, json.dumps(path[-1]) + ": ", value)
    indent = _indent_at(text, old.start) if "\n" in text[opening:closing] else None
    return text[: old.value] + _dump(text, value, indent) + text[old.end :]


def append(text: str, path: Path, value: Any) -> str:
    """Adds to a list, making it if need be."""
    if get(text, path, list) is None:
        return put(text, path, [value])
    return _insert(text, *_container(text, path), "", value)


def delete(text: str, path: Path) -> str:
    """Removes what is at the path, and whatever that leaves holding nothing, not even a comment."""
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
    return "" if "".join(shorter.split()).lstrip("\ufeff") == "{}" else shorter


def line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


@lru_cache(maxsize=2)
def _parse(text: str) -> _Source:
    def blank(match: re.Match[str]) -> str:
        return match[0] if match.lastindex else re.sub(".", " ", match[0])

    bare = _COMMENTS.sub(blank, text)
    strict = _LAST_COMMAS.sub(blank, bare)
    try:
        value = json.loads(strict) if strict.strip() else {}
    except RecursionError as error:
        raise ValueError(t("install.too_deep")) from error
    if not isinstance(value, dict):
        raise ValueError(t("install.not_object"))
    return _Source(bare, strict, value)


def _expect(value: object, kind: type, path: Path) -> None:
    if not isinstance(value, kind):
        raise ValueError(t(f"install.not_{kind.__name__}", key=".".join(map(str, path))))


def _with_object(text: str) -> str:
    """An empty file, or one of comments only, stands for an empty object."""
    if _parse(text).strict.strip():
        return text
    end = line_end(text)
    return text + (end if text.lstrip("\ufeff") and not text.endswith("\n") else "") + "{}" + end


def _skip(text: str, at: int) -> int:
    return _SPACE.match(text, at).end()  # type: ignore[union-attr]


def _container(text: str, path: Path) -> tuple[list[_Member], int, int]:
    """The members of the object or list at the path, and the places of its two brackets."""
    bare, strict, _ = _parse(text)
    opening = _member(text, path).value if path else _skip(bare, 0)
    members: list[_Member] = []
    at = _skip(bare, opening + 1)
    while bare[at] not in "]}":
        start, key = at, len(members)
        if bare[opening] == "{":
            key, at = _DECODER.raw_decode(strict, at)
            at = _skip(bare, _skip(bare, at) + 1)
        end = _DECODER.raw_decode(strict, at)[1]
        after = _skip(bare, end)
        comma = after if bare[after] == "," else None
        members.append(_Member(key, start, at, end, comma))
        at = after if comma is None else _skip(bare, comma + 1)
    return members, opening, at


def _member(text: str, path: Path) -> _Member:
    found = _find(_container(text, path[:-1])[0], path[-1])
    assert found is not None
    return found


def _find(members: list[_Member], key: str | int) -> _Member | None:
    """Of two members with one key, parsers keep the later."""
    return next((member for member in reversed(members) if member.key == key), None)


def _insert(text: str, members: list[_Member], opening: int, closing: int, label: str, value: Any) -> str:
    """Adds a last member, laid out like its neighbours."""
    last = members[-1] if members else None
    if last and "\n" not in text[opening : last.start]:
        return f"{text[: last.end]}, {label}{_dump(text, value, None)}{text[last.end :]}"
    at, end, outer = len(text[:closing].rstrip()), line_end(text), _indent_at(text, opening)
    indent = _indent_at(text, last.start) if last else outer + _step(text)
    member = end + indent + label + _dump(text, value, indent)
    if last is None:
        return text[:at] + member + ("" if "\n" in text[at:closing] else end + outer) + text[at:]
    if last.comma is None:
        return f"{text[: last.end]},{text[last.end : at]}{member}{text[at:]}"
    return f"{text[:at]}{member},{text[at:]}"


def _dump(text: str, value: Any, indent: str | None) -> str:
    """The value in the text's style; on one line if `indent` is None."""
    dumped = json.dumps(value, ensure_ascii=False, indent=None if indent is None else _step(text))
    return dumped.replace("\n", line_end(text) + (indent or ""))


def _indent_at(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _step(text: str) -> str:
    found = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    return found[0] if found else "  "
