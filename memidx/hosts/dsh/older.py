"""Finding the older memory plugins in a DSH home, and the settings that they were given."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from memidx.errors import MemidxError
from memidx.hosts.dsh import patches
from memidx.store import files
from memidx.store.settings import Settings, checked, field_of

PATCH_FILE = "cordis.patch.yml"
# The rows that each package's own patch inserts.
_BUNDLES = {
    "dsh-memory": ("dsh-memory",),
    "dsh-memory-plugin": ("memory-shortterm", "memory-save", "memory-timer"),
}
_ROW_IDS = [row_id for ids in _BUNDLES.values() for row_id in ids]


class Older(NamedTuple):
    row_ids: list[str]  # those that are turned on in some profile
    settings: dict[str, Any]  # by field; only what differs from the default
    unusable: list[str]  # keys whose value is wrong, or is code that only the host can run


def find_older(dsh_home: Path, as_installed: bool = False) -> Older:
    """`as_installed` counts the rows that are turned off too."""
    configs: dict[str, dict[str, Any]] = {}
    for profile in [dsh_home / "profiles", *sorted(dsh_home.glob("profiles/*/"))]:
        current: dict[str, dict[str, Any]] = {}
        for row in _layers(dsh_home, profile):
            if row["id"] in current or _is_older(row):
                current[row["id"]] = current.get(row["id"], {}) | row
        for row_id, row in current.items():
            if as_installed or row.get("disabled") is not True:
                prefix = "timer." * (row_id == "memory-timer" or str(row["name"]).endswith("/timer"))
                config = row["config"] if isinstance(row.get("config"), dict) else {}
                configs.setdefault(row_id, {}).update({f"{prefix}{key}": config[key] for key in config})
    older = Older(list(configs), {}, [])
    for key, value in (pair for config in configs.values() for pair in config.items()):
        field = field_of(key)
        if field and value not in (None, "", Settings._field_defaults[field]):
            try:
                older.settings.update(checked({key: value}, PATCH_FILE))
            except MemidxError:
                older.unusable.append(key)
    return older


def _is_older(row: dict[str, Any]) -> bool:
    name = row.get("name")
    return isinstance(name, str) and (row["id"] in _ROW_IDS or name.partition("/")[0] in _BUNDLES)


def _layers(dsh_home: Path, profile: Path) -> Iterator[dict[str, Any]]:
    for bundle in filter(_BUNDLES.__contains__, _bundles(profile)):
        yield from ({"id": row_id, "name": bundle} for row_id in _BUNDLES[bundle])
        yield from _rows_in(profile / "node_modules" / bundle)
    yield from _rows_in(profile)
    yield from _rows_in(dsh_home)


def _bundles(profile: Path) -> list[str]:
    with suppress(MemidxError, ValueError, LookupError, TypeError):
        manifest = json.loads(files.read_plain(str(profile / "package.json")))
        return list(map(str, manifest["dsh"]["profile"]["bundles"]))
    return []


def _rows_in(folder: Path) -> list[dict[str, Any]]:
    with suppress(MemidxError, ValueError):  # the host cannot boot that profile either
        return list(patches.rows(patches.entries(files.read_text(str(folder / PATCH_FILE)) or "")))
    return []
