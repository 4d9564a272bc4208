"""`memidx install dsh`: the bridge as a package in DSH's home, and one row that loads it."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from memidx import __version__, limits
from memidx.core.text import without_bom
from memidx.errors import SettingsError
from memidx.hosts.dsh import PROTOCOL, patches
from memidx.hosts.dsh.older_plugins import OlderPlugins, find_older_plugins
from memidx.hosts.install import folders
from memidx.hosts.install.installer import (
    PYTHON,
    Edit,
    Installer,
    Obstacle,
    Probe,
    Target,
    turned_off_by,
    whole_file_edit,
)
from memidx.store import files
from memidx.store.settings import CONFIG_FILE, validate_settings, with_setting
from memidx.texts import LANGUAGES, catalogue, t

# Outside this range the host skips the plugin and says why.
HOST_VERSIONS = ">=0.2.0-rc.1 <0.3.0-0"


def dsh_home() -> Path:
    """Return the folder in which DSH keeps its settings and plugins."""
    return Path(folders.from_variable("DSH_HOME") or os.path.abspath(folders.in_user_home(".dsh")))


def _edits(target: Target) -> list[Edit]:
    # The host shows a title and an icon only for a plugin that it loads by package name.
    package, older_plugins = dsh_home() / "node_modules" / patches.PACKAGE, find_older_plugins(dsh_home())
    edits = [whole_file_edit(str(package / name), text) for name, text in _package_files().items()]
    edits.append(whole_file_edit(str(package / "launch.json"), _launch_file(target), _probes))
    if target.agreed and older_plugins.settings:
        config = os.path.join(target.home, CONFIG_FILE)
        edits.append(
            Edit(config, lambda text: _with_older_settings(text, older_plugins, config), lambda text: text)
        )

    def add_row(text: str) -> str:
        if older_plugins.row_ids and not (target.agreed or patches.has_our_row(text)):
            raise SettingsError(t("dsh.cannot_share", names=", ".join(older_plugins.row_ids)))
        return patches.add(text, older_plugins.row_ids if target.agreed else ())

    return [*edits, Edit(str(dsh_home() / patches.PATCH_FILE), add_row, patches.remove)]


def _package_files() -> dict[str, str]:
    """Return the text of each file of the bridge's package, by its name there."""
    manifest = {
        "name": patches.PACKAGE,
        "version": __version__,
        "private": True,
        "type": "module",
        "icon": "./icon.svg",
        "exports": {
            ".": "./bridge.js",
            "./client": "./client.js",
            "./package.json": "./package.json",
            "./locale/*.json": "./locale/*.json",
        },
        "dsh": {"client": {"platform": "web"}},
        "engines": {"dsh": HOST_VERSIONS},
    }
    texts = {"package.json": _json_text(manifest)}
    for language in LANGUAGES:
        meta = {key: catalogue("dsh", language)[key] for key in ("title", "description")}
        texts[f"locale/{language}.json"] = _json_text({"meta": meta})
    for name in ("bridge.js", "child.js", "panel.js", "client.js", "icon.svg"):
        texts[name] = Path(__file__).with_name(name).read_text("utf-8")
    labels = {language: catalogue("dsh", language)["section"] for language in LANGUAGES}
    texts["client.js"] = texts["client.js"].replace("__LABELS__", json.dumps(labels))
    return texts


def _launch_file(target: Target) -> str:
    """Return `launch.json`, which tells the bridge how to start its Python children.

    It is kept out of the row's `config`, which any later patch of the person's replaces whole.
    """
    return _json_text(
        {
            "command": [*PYTHON, "-m", "memidx.hosts.dsh.child"],
            "panelCommand": [*PYTHON, "-m", "memidx.hosts.dsh.panel"],
            "protocol": PROTOCOL,
            "home": target.home,
            "startTimeoutMs": 15_000,
            "eventTimeoutMs": 3_000,
            "toolTimeoutMs": 60_000,
            "panelTimeoutMs": 300_000,
            "requestBytes": limits.REQUEST_BYTES,
            "unavailable": _in_every_language("unavailable"),
            "panelUnavailable": _in_every_language("panel_unavailable"),
        }
    )


def _in_every_language(key: str) -> str:
    """Return a text for when Python does not answer, and so cannot say which language is set."""
    return " ".join(catalogue("dsh", language)[key] for language in LANGUAGES)


def _probes(text: str) -> list[Probe]:
    """Return the probe that starts the child as `launch.json` says, and asks for its tools."""
    launch = json.loads(text)
    lines = (
        {"home": launch["home"], "config": {"timer": {"enabled": False}}},
        {"id": 1, "op": "hello", "data": {"protocol": launch.get("protocol")}},
    )
    return [Probe(launch["command"], "memory_save", "".join(json.dumps(line) + "\n" for line in lines))]


def _with_older_settings(text: str, older_plugins: OlderPlugins, path: str) -> str:
    """Return memidx's config with the older plugins' settings added, where it has no value of its own.

    They go there, not in the row, so that memidx's commands and panel see what DSH sees.
    """
    present = validate_settings(tomlkit.parse(without_bom(text)).unwrap(), path)
    for field, value in older_plugins.settings.items():
        if field not in present:
            text = with_setting(text, field, value)
    return text


def _question(_: Target) -> str | None:
    """Return the question whether to switch from the older plugins, or None if none is turned on."""
    row_ids = find_older_plugins(dsh_home()).row_ids
    return t("dsh.offer", names=", ".join(row_ids)) if row_ids else None


def _notes(target: Target) -> list[str]:
    notes = [t("dsh.restart")]
    older_plugins = find_older_plugins(dsh_home(), include_disabled=True)
    if target.agreed and older_plugins.row_ids:
        notes.append(t("dsh.switched"))
        if older_plugins.unusable_keys:
            notes.append(t("dsh.not_carried", keys=", ".join(older_plugins.unusable_keys)))
        if os.path.realpath(dsh_home()) != os.path.realpath(target.home):
            notes.append(t("dsh.other_home", dsh=dsh_home(), home=target.home))
    return notes


def _obstacles(_: Target) -> list[Obstacle]:
    path = str(dsh_home() / patches.PATCH_FILE)
    with suppress(ValueError):
        rows = patches.rows(patches.entries(files.read_plain(path)))
        switches = [row["disabled"] for row in rows if row["id"] == patches.ROW_ID and "disabled" in row]
        if switches[-1:] == [True]:  # the last one wins
            return [turned_off_by(path, "disabled: true", t("install.off"))]
    return []


def _json_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"


INSTALLER = Installer(
    _edits,
    levels=("user",),
    notes=_notes,
    question=_question,
    obstacles=_obstacles,
    programs=("dsh",),
    traces=lambda: [str(dsh_home() / name) for name in ("profiles", "sessions")],
)
