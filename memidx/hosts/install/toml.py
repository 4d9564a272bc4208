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

from memidx.hosts.install.jsonc import line_end
from memidx.texts import t

_BOM = "\ufeff"


def get(text: str, group: str, name: str) -> dict[str, Any] | None:
    """The table `[group.name]`."""
    value = _load(text)
    for key in (group, name):
        if key not in value:
            return None
        value = value[key]
        if not isinstance(value, dict):
            raise ValueError(t("install.not_dict", key=key))
    return value


def put(text: str, group: str, name: str, values: Mapping[str, Any]) -> str:
    """Sets these keys of `[group.name]`, and keeps its others."""
    bom, text = _split(text)
    old = get(text, group, name)
    if old is None:
        lines = [f"[{group}.{name}]", *(f"{key} = {_item(values[key]).as_string()}" for key in values), ""]
        longer = line_end(text).join([text, *lines] if text else lines)
        with suppress(ValueError):
            _load(longer)
            return bom + longer
    document = tomlkit.parse(text)
    if old is None:
        document[group][name] = _item(values)
    else:
        _update(document[group][name], values)
    return bom + tomlkit.dumps(document)


def delete(text: str, group: str, name: str) -> str:
    """Removes `[group.name]` and the tables under it."""
    if get(text, group, name) is None:
        return text
    bom, text = _split(text)
    header = rf"""[ \t]*\[[ \t]*["']?{group}["']?[ \t]*\.[ \t]*["']?{name}["']?[ \t]*[\].].*\n?"""
    # Comments and blank lines are the table's only if one of its keys follows them.
    body = r"(?:(?:[ \t]*(?:#.*)?\r?\n)*+[ \t]*[^\s#\[].*\n?)*"
    shorter = re.sub(rf"(?m)(?:^\r?\n)?^{header}{body}", "", text)
    document = tomlkit.parse(text)
    del document[group][name]
    with suppress(ValueError):
        if {group: {}} | _load(shorter) == {group: {}} | document.unwrap():
            return bom + shorter
    return bom + tomlkit.dumps(document)


def _load(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text.removeprefix(_BOM))
    except RecursionError as error:
        raise ValueError(t("install.too_deep")) from error


def _split(text: str) -> tuple[str, str]:
    return (_BOM, text[1:]) if text.startswith(_BOM) else ("", text)


def _item(value: Any) -> Any:
    if not isinstance(value, Mapping):
        return tomlkit.item(value)
    table = tomlkit.inline_table()
    table.update({key: _item(inner) for key, inner in value.items()})
    return table


def _update(table: Any, values: Mapping[str, Any]) -> None:
    for key, value in values.items():
        if isinstance(value, Mapping) and isinstance(table.get(key), Mapping):
            _update(table[key], value)
        elif table.get(key) != value:
            table[key] = _item(value)
