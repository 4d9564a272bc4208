"""The settings: their names, defaults and valid values, and the files that they come from."""

import json
import os
import warnings
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from memidx import limits
from memidx.core.text import without_bom
from memidx.errors import MemidxError, MemidxWarning, ReadError, SettingsError
from memidx.store import files
from memidx.texts import LANGUAGES, t

CONFIG_FILE = os.path.join("memidx", "config.toml")
PANEL_FILE = "dsh-memory.settings.json"
BUDGETS = ("project_max_bytes", "user_max_bytes")


class Settings(NamedTuple):
    """Every setting with its default. Files and messages spell the names as `key_of` does."""

    project_memory_dir: str = ".dsh-memory"
    user_memory_dir: str = "memory"
    project_file_name: str = "MEMORY.md"
    user_file_name: str = "MEMORY.md"
    project_max_bytes: int = 10_800
    user_max_bytes: int = 10_800
    write_reminder: bool = True
    verify_on_start: bool = True
    capture: bool = True
    conflict_freeze: bool = True
    sensitive_scan: bool = True
    audit_enabled: bool = True
    remind_after_tool_writes: int = 3
    max_chars: int = 2048
    max_entries: int = 0
    recent_files_cap: int = 20
    assistant_max_chars: int = 0
    max_candidates: int = 0
    keep_days: int = 0
    recall_scope: str = "project"
    briefing: bool = True
    auto_recall: bool = True
    semantic_model: str = ""
    dir: str = ""
    wiki_dir: str = ""
    language: str = ""
    timer_enabled: bool = True
    timer_hour: int = 2
    timer_minute: int = 0
    timer_fail_alert_threshold: int = 2
    timer_dry_run: bool = False


_RANGES = {"timer_hour": (0, 23), "timer_minute": (0, 59)} | dict.fromkeys(BUDGETS, (512, limits.FILE_BYTES))
_RANGES |= dict.fromkeys(("max_entries", "assistant_max_chars", "max_candidates"), (0, 10_000_000))  # 0: all
_RANGES["keep_days"] = (0, 100_000)
_CHOICES = {"recall_scope": ("project", "all"), "language": ("", *LANGUAGES)}
_TAKEN_NAMES = ("archive.md", "conflicts.md", "runs.jsonl", "config.toml", ".gitignore")


def key_of(field: str) -> str:
    """Return a field's name as files and messages spell it: `projectMaxBytes`, `timer.dryRun`."""
    first, *rest = field.replace("timer_", "timer.").split("_")
    return first + "".join(word.title() for word in rest)


def field_of(key: str) -> str | None:
    """Return the field of `Settings` that a key names in any spelling, or None if it is unknown."""
    return next((field for field in Settings._fields if _normalize_key(field) == _normalize_key(key)), None)


def validate_settings(table: Mapping[str, Any], source: str) -> dict[str, Any]:
    """Return the table's values by field. Warns of an unknown key; raises SettingsError for a wrong value."""
    values = {}
    for key, value in _flat_items(table):
        field = field_of(key)
        if field is None:
            if _normalize_key(key) not in (
                "pollms",
                "timerpollms",
            ):  # the older timer's, which has no use here
                warnings.warn(t("settings.unknown", key=key, source=source), MemidxWarning, stacklevel=1)
        elif expected := _expected_instead(field, value):
            raise SettingsError(
                t("settings.wrong", key=key, value=repr(value), expected=expected, source=source)
            )
        else:
            values[field] = os.path.normpath(value) if field == "project_memory_dir" else value
    return values


def budgets_in(path: str, fields: tuple[str, ...] = BUDGETS, strict: bool = False) -> dict[str, Any]:
    """Return the budgets, by field, from a file that may set nothing else.

    A broken file is warned of, or given `strict` raises ReadError.
    """
    try:
        return validate_settings({k: v for k, v in _read_table(path).items() if field_of(k) in fields}, path)
    except MemidxError as error:
        if strict:
            raise ReadError(t("settings.ignored", cause=error)) from error
        warnings.warn(t("settings.ignored", cause=error), MemidxWarning, stacklevel=1)
        return {}


def load(home: str, host_config: Mapping[str, Any]) -> Settings:
    """Read the settings from all their sources.

    The later one wins: defaults, config.toml, the host's config, the panel's budgets. Raises SettingsError.
    """
    config = os.path.join(home, CONFIG_FILE)
    values = validate_settings(_read_table(config), config)
    if host_config:
        values |= validate_settings(host_config, t("settings.host"))
    return Settings(**values | budgets_in(os.path.join(home, PANEL_FILE)))


def store(home: str, key: str, value: str | int | bool | None) -> None:
    """Set one key in the file where it takes effect; None restores its default. Raises SettingsError."""
    field = field_of(key)
    if field is None:
        raise SettingsError(t("settings.no_such", key=key))
    if isinstance(value, str) and not isinstance(Settings._field_defaults[field], str):
        value = int(value) if value.isdecimal() else {"true": True, "false": False}.get(value.lower(), value)
    if value is not None:
        validate_settings({key: value}, t("settings.argument"))
    with files.locked(os.path.join(home, "memidx"), untracked=True):
        if field in BUDGETS:
            panel = os.path.join(home, PANEL_FILE)
            others = {f: v for f in BUDGETS if f != field for v in budgets_in(panel, (f,)).values()}
            budgets = {key_of(f): v for f, v in (others | {field: value}).items() if v is not None}
            files.write_text(panel, json.dumps(budgets, indent=2) + "\n")
        config = os.path.join(home, CONFIG_FILE)
        # A budget that config.toml has too changes there as well, or a wrong one would still stop everything.
        if field not in BUDGETS or value is None or field in map(field_of, _read_table(config)):
            _read_table(config)  # names the fault in a file that cannot be parsed
            files.write_text(config, with_setting(files.read_text(config) or "", field, value))


def with_setting(toml: str, field: str, value: str | int | bool | None) -> str:
    """Return the TOML with one value set, or for None removed.

    Its comments and its spelling of the key stay.
    """
    import tomlkit  # slow to import, and every hook loads this module

    document = tomlkit.parse(without_bom(toml))
    group, _, name = key_of(field).rpartition(".")
    table = document
    if field in map(field_of, document):  # also `timer_hour = 3`, outside its table
        name = field
    elif group:
        group = _as_spelled(group, document)
        if not isinstance(document.get(group), Mapping):  # `timer = false` sets nothing
            document.pop(group, None)
        table = document.setdefault(group, tomlkit.table())
    name = _as_spelled(name, table)
    if value is None:
        table.pop(name, None)
    else:
        table[name] = value
    return tomlkit.dumps(document)


def _normalize_key(key: str) -> str:
    """Return the key in lower case and without separators, so that all its spellings are equal."""
    return "".join(filter(str.isalnum, key.lower()))


def _expected_instead(field: str, value: Any) -> str | None:
    """Describe what the value should have been; return None if it is valid."""
    kind = type(Settings._field_defaults[field])
    if kind is bool:
        return None if isinstance(value, bool) else t("settings.boolean")
    if kind is int:
        low, high = _RANGES.get(field, (1, 10_000_000))
        fits = type(value) is int and low <= value <= high
        return None if fits else t("settings.number", low=low, high=high)
    if not isinstance(value, str) or not value.isprintable():
        return t("settings.text")
    if field in _CHOICES and value not in _CHOICES[field]:
        return " / ".join(filter(None, _CHOICES[field]))
    if field.endswith("_file_name") and (
        value.lower() in ("", ".", "..", *_TAKEN_NAMES) or value != os.path.basename(value)
    ):
        return t("settings.file_name")
    if field == "project_memory_dir" and (
        os.path.isabs(value) or os.path.normpath(value).split(os.sep)[0] in (".", "..")
    ):
        return t("settings.inner_folder")
    return None


def _flat_items(table: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield the table's keys and values, with those of its `timer` table as `timer.name`."""
    for key, value in table.items():
        if _normalize_key(key) == "timer" and isinstance(value, Mapping):
            yield from ((f"timer.{name}", inner) for name, inner in value.items())
        else:
            yield key, value


def _read_table(path: str) -> dict[str, Any]:
    """Parse a TOML or JSON file; an absent one is empty. Raises SettingsError, ReadError."""
    text = files.read_plain(path)
    if not text.strip():
        return {}
    try:
        if path.endswith(".json"):
            return dict(json.loads(text))
        import tomllib  # slow to import, and most homes have no config.toml

        return tomllib.loads(text)
    except (ValueError, TypeError, RecursionError) as error:
        raise SettingsError(t("settings.unparsable", path=path, cause=error)) from error


def _as_spelled(key: str, table: Mapping[str, Any]) -> str:
    """Return the key as the table already spells it, or unchanged if the table lacks it."""
    return next((typed for typed in table if _normalize_key(typed) == _normalize_key(key)), key)
