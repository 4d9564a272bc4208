"""Finding the older memory plugins in a DSH home, and the settings that they were given."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from memidx.errors import MemidxError
from memidx.hosts.dsh import patches
from memidx.store import files
from memidx.store.settings import Settings, field_of, validate_settings

# The rows that each package's own patch inserts.
_BUNDLES = {
    "dsh-memory": ("dsh-memory",),
    "dsh-memory-plugin": ("memory-shortterm", "memory-save", "memory-timer"),
}
_ROW_IDS = [row_id for ids in _BUNDLES.values() for row_id in ids]


class OlderPlugins(NamedTuple):
    """The memory plugins that came before memidx, as a DSH home has them set up."""

    row_ids: list[str]  # those that are turned on in some profile
    settings: dict[str, Any]  # by field; only what differs from the default
    unusable_keys: list[str]  # keys whose value is wrong, or is code that only the host can run


def find_older_plugins(dsh_home: Path, include_disabled: bool = False) -> OlderPlugins:
    """Return the older plugins that are turned on in any profile, or with `include_disabled` all of them."""
    configs: dict[str, dict[str, Any]] = {}
    for profile in [dsh_home / "profiles", *sorted(dsh_home.glob("profiles/*/"))]:
        current: dict[str, dict[str, Any]] = {}
        for row in _profile_rows(dsh_home, profile):
            if row["id"] in current or _is_older_plugin(row):
                current[row["id"]] = current.get(row["id"], {}) | row
        for row_id, row in current.items():
            if include_disabled or row.get("disabled") is not True:
                is_timer = row_id == "memory-timer" or str(row["name"]).endswith("/timer")
                prefix = "timer." if is_timer else ""
                config = row["config"] if isinstance(row.get("config"), dict) else {}
                configs.setdefault(row_id, {}).update({f"{prefix}{key}": config[key] for key in config})
    plugins = OlderPlugins(row_ids=list(configs), settings={}, unusable_keys=[])
    for key, value in (pair for config in configs.values() for pair in config.items()):
        field = field_of(key)
        if field and value not in (None, "", Settings._field_defaults[field]):
            try:
                plugins.settings.update(validate_settings({key: value}, patches.PATCH_FILE))
            except MemidxError:
                plugins.unusable_keys.append(key)
    return plugins


def _is_older_plugin(row: dict[str, Any]) -> bool:
    name = row.get("name")
    return isinstance(name, str) and (row["id"] in _ROW_IDS or name.partition("/")[0] in _BUNDLES)


def _profile_rows(dsh_home: Path, profile: Path) -> Iterator[dict[str, Any]]:
    """Yield the rows that apply to a profile, in the host's order: its bundles', its own, the home's."""
    for bundle in _bundle_names(profile):
        if bundle not in _BUNDLES:
            continue
        yield from ({"id": row_id, "name": bundle} for row_id in _BUNDLES[bundle])
        yield from _rows_in(profile / "node_modules" / bundle)
    yield from _rows_in(profile)
    yield from _rows_in(dsh_home)


def _bundle_names(profile: Path) -> list[str]:
    """Return the bundles that the profile's manifest lists; none if it cannot be read."""
    with suppress(MemidxError, ValueError, LookupError, TypeError):
        manifest = json.loads(files.read_plain(str(profile / "package.json")))
        return list(map(str, manifest["dsh"]["profile"]["bundles"]))
    return []


def _rows_in(folder: Path) -> list[dict[str, Any]]:
    """Return the rows of the folder's patch file; none if it cannot be read."""
    with suppress(MemidxError, ValueError):  # the host cannot boot that profile either
        return list(patches.rows(patches.entries(files.read_text(str(folder / patches.PATCH_FILE)) or "")))
    return []
