"""Adding and removing one table in a TOML text, and leaving every other byte alone.

tomlkit files a comment under the table above it, and would move or drop it with that table. So whole
tables are added and removed as lines, and tomlkit serves where parsing shows that this did not work.
Each function raises ValueError, with the cause, for a text that is no TOML.
"""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import tomlkit

from memidx.core.text import with_bom_of, without_bom
from memidx.hosts.install.installer import line_end, with_last_line_ended
from memidx.texts import t


def get(text: str, group: str, name: str) -> dict[str, Any] | None:
    """Return the table `[group.name]`, or None if there is none."""
    value = _load(text)
    for key in (group, name):
        if key not in value:
            return None
        value = value[key]
        if not isinstance(value, dict):
            raise ValueError(t("install.not_dict", key=key))
    return value


def put(text: str, group: str, name: str, values: Mapping[str, Any]) -> str:
    """Return the text with these keys set in `[group.name]`, and its other keys kept."""
    original, text = text, without_bom(text)
    old = get(text, group, name)
    if old is None:
        lines = [
            f"[{group}.{name}]",
            *(f"{key} = {_inline_item(values[key]).as_string()}" for key in values),
            "",
        ]
        longer = line_end(text).join([text, *lines] if text else lines)
        with suppress(ValueError):
            _load(longer)
            return with_bom_of(original, longer)
    # tomlkit would put a new key on the same line as a last one that has no line end.
    document = tomlkit.parse(with_last_line_ended(text, line_end(text)))
    if old is None:
        document[group][name] = _inline_item(values)
    else:
        _update(document[group][name], values)
    return with_bom_of(original, _written(document))


def delete(text: str, group: str, name: str) -> str:
    """Return the text without `[group.name]` and the tables under it."""
    if get(text, group, name) is None:
        return text
    original, text = text, without_bom(text)
    header = rf"""[ \t]*\[[ \t]*["']?{group}["']?[ \t]*\.[ \t]*["']?{name}["']?[ \t]*[\].].*\n?"""
    # Comments and blank lines are the table's only if one of its keys follows them.
    body = r"(?:(?>(?:[ \t]*(?:#.*)?\r?\n)*)[ \t]*[^\s#\[].*\n?)*"
    shorter = re.sub(rf"(?m)(?:^\r?\n)?^{header}{body}", "", text)
    document = tomlkit.parse(text)
    del document[group][name]
    with suppress(ValueError):
        if {group: {}} | _load(shorter) == {group: {}} | document.unwrap():
            return with_bom_of(original, shorter)
    return with_bom_of(original, _written(document))


def _written(document: tomlkit.TOMLDocument) -> str:
    """Return the document's text, once it is known to be TOML still."""
    text = tomlkit.dumps(document)
    _load(text)
    return text


def _load(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(without_bom(text))
    except RecursionError as error:
        raise ValueError(t("install.too_deep")) from error


def _inline_item(value: Any) -> Any:
    """Return the value as a tomlkit item that fits on one line."""
    if not isinstance(value, Mapping):
        return tomlkit.item(value)
    table = tomlkit.inline_table()
    table.update({key: _inline_item(inner) for key, inner in value.items()})
    return table


def _update(table: Any, values: Mapping[str, Any]) -> None:
    """Set the values in the table, at any depth, touching only those that differ."""
    for key, value in values.items():
        if isinstance(value, Mapping) and isinstance(table.get(key), Mapping):
            _update(table[key], value)
        elif table.get(key) != value:
            table[key] = _inline_item(value)
