"""`memidx install dsh`: the bridge as a package in DSH's home, and one row that loads it."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from memidx import __version__
from memidx.errors import SettingsError
from memidx.hosts.dsh import patches
from memidx.hosts.dsh.older import PATCH_FILE, Older, find_older
from memidx.hosts.install.parts import PYTHON, Edit, Installer, Probe, Target, own_file
from memidx.store import files
from memidx.store.settings import CONFIG_FILE, checked, with_setting
from memidx.texts import LANGUAGES, catalogue, t

# Outside this range the host skips the plugin and says why.
HOST_VERSIONS = ">=0.2.0-rc.1 <0.3.0-0"


def dsh_home() -> Path:
    return Path(os.path.abspath(os.path.expanduser(os.environ.get("DSH_HOME") or os.path.join("~", ".dsh"))))


def _edits(target: Target) -> list[Edit]:
    # The host shows a title and an icon only for a plugin that it loads by package name.
    package, older = dsh_home() / "node_modules" / patches.PACKAGE, find_older(dsh_home())
    edits = [own_file(str(package / name), text) for name, text in _package_files().items()]
    edits.append(own_file(str(package / "launch.json"), _launch(target), _probes))
    if target.agreed and older.settings:
        config = os.path.join(target.home, CONFIG_FILE)
        edits.append(Edit(config, lambda text: _with_settings(text, older, config), lambda text: text))

    def add_row(text: str) -> str:
        if older.row_ids and not (target.agreed or patches.has_our_row(text)):
            raise SettingsError(t("dsh.cannot_share", names=", ".join(older.row_ids)))
        return patches.add(text, older.row_ids if target.agreed else ())

    return [*edits, Edit(str(dsh_home() / PATCH_FILE), add_row, patches.remove)]


def _package_files() -> dict[str, str]:
    manifest = {
        "name": patches.PACKAGE,
        "version": __version__,
        "private": True,
        "type": "module",
        "icon": "./icon.svg",
        "exports": {
            ".": "./bridge.js",
            "./package.json": "./package.json",
            "./locale/*.json": "./locale/*.json",
        },
        "engines": {"dsh": HOST_VERSIONS},
    }
    texts = {"package.json": _json(manifest)}
    for language in LANGUAGES:
        meta = {key: catalogue("dsh", language)[key] for key in ("title", "description")}
        texts[f"locale/{language}.json"] = _json({"meta": meta})
    return texts | {x: Path(__file__).with_name(x).read_text("utf-8") for x in ("bridge.js", "icon.svg")}


def _launch(target: Target) -> str:
    """Kept out of the row's `config`, which any later patch of the person's replaces whole."""
    return _json(
        {
            "command": [*PYTHON, "-m", "memidx.hosts.dsh.child"],
            "home": target.home,
            "startTimeoutMs": 15_000,
            "eventTimeoutMs": 3_000,
            "toolTimeoutMs": 60_000,
            "unavailable": " ".join(catalogue("dsh", language)["unavailable"] for language in LANGUAGES),
        }
    )


def _probes(text: str) -> list[Probe]:
    launch = json.loads(text)
    lines = (
        {"home": launch["home"], "config": {"timer": {"enabled": False}}},
        {"id": 1, "op": "hello", "data": {}},
    )
    return [Probe(launch["command"], "memory_save", "".join(json.dumps(line) + "\n" for line in lines))]


def _with_settings(text: str, older: Older, path: str) -> str:
    """They go to memidx's own file, not the row, so that its commands and panel see what DSH sees."""
    present = checked(tomlkit.parse(text.removeprefix("\ufeff")).unwrap(), path)
    for field, value in older.settings.items():
        if field not in present:
            text = with_setting(text, field, value)
    return text


def _offer(_: Target) -> str | None:
    row_ids = find_older(dsh_home()).row_ids
    return t("dsh.offer", names=", ".join(row_ids)) if row_ids else None


def _notes(target: Target) -> list[str]:
    notes = [t("dsh.restart")]
    older = find_older(dsh_home(), as_installed=True)
    if target.agreed and older.row_ids:
        notes.append(t("dsh.switched"))
        if older.unusable:
            notes.append(t("dsh.not_carried", keys=", ".join(older.unusable)))
        if os.path.realpath(dsh_home()) != os.path.realpath(target.home):
            notes.append(t("dsh.other_home", dsh=dsh_home(), home=target.home))
    return notes


def _switched_off(_: Target) -> list[tuple[str, str]]:
    path = str(dsh_home() / PATCH_FILE)
    with suppress(ValueError):
        ours = (
            x for x in patches.rows(patches.entries(files.read_text(path) or "")) if x["id"] == patches.ROW_ID
        )
        if [row["disabled"] for row in ours if "disabled" in row][-1:] == [True]:
            return [(t("install.off"), t("install.remove_key", key="disabled: true", path=path))]
    return []


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"


INSTALLER = Installer(_edits, ("user",), _notes, _offer, _switched_off)
