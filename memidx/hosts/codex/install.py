"""`memidx install codex`: the MCP server in `config.toml`, and the hooks in `hooks.json`."""

import os
from contextlib import suppress

from memidx.hosts.install import commands, folders, json_settings, toml
from memidx.hosts.install.installer import SERVER_NAME, Edit, Installer, Obstacle, Target, turned_off_by
from memidx.hosts.registry import hooks_of
from memidx.store import files
from memidx.texts import t

_HOST = "codex"
_SERVER_TABLE = ("mcp_servers", SERVER_NAME)


def _user_folder() -> str:
    return folders.from_variable("CODEX_HOME") or folders.in_user_home(".codex")


def _folder(target: Target) -> str:
    return folders.in_project(target, ".codex") or _user_folder()


def _config_path(target: Target) -> str:
    return os.path.join(_folder(target), "config.toml")


def _hooks_path(target: Target) -> str:
    return os.path.join(_folder(target), "hooks.json")


def _edits(target: Target) -> list[Edit]:
    fields = commands.server_fields(target)
    fields["omit_tools_from"] = ["deferred"]  # or the model is told nothing of the tools until it searches
    if target.project:
        fields["env_vars"] = ["MEMIDX_HOME", "DSH_HOME"]  # Codex drops the variables that are not named
    server = Edit(
        _config_path(target),
        add=lambda text: toml.put(text, *_SERVER_TABLE, fields),
        remove=lambda text: toml.delete(text, *_SERVER_TABLE),
        probes=lambda text: commands.server_probes(toml.get(text, *_SERVER_TABLE)),
    )
    hooks = json_settings.hooks_edit(_hooks_path(target), _HOST, commands.hook_handler(_HOST, target))
    return [server, hooks]


def _are_hooks_trusted(target: Target) -> bool:
    """Tell whether the person has trusted each hook in Codex, even those that an upgrade has added."""
    # Codex notes each trusted hook in the user's config, under a key such as `PATH:session_start:0:0`.
    user_config, hooks = _config_path(Target(target.home)), _hooks_path(target)
    with suppress(ValueError):
        trusted = toml.get(files.read_plain(user_config), "hooks", "state") or {}
        keys = (key for key in trusted if key.startswith((hooks, os.path.realpath(hooks))))
        events = {part.replace("_", "") for key in keys for part in key.split(":")}
        return all(subscription.event.lower() in events for subscription in hooks_of(_HOST).subscriptions)
    return False


def _notes(target: Target) -> list[str]:
    notes = [] if _are_hooks_trusted(target) else [t("install.codex_hooks")]
    return notes + commands.usual_notes(target)


def _obstacles(target: Target) -> list[Obstacle]:
    obstacles, config = [], _config_path(target)
    with suppress(ValueError):
        server = toml.get(files.read_plain(config), *_SERVER_TABLE) or {}
        if server.get("enabled") is False:
            obstacles.append(turned_off_by(config, ".".join([*_SERVER_TABLE, "enabled"]), t("install.off")))
    if not _are_hooks_trusted(target):
        obstacles.append(Obstacle(t("install.untrusted"), t("install.codex_hooks")))
    return obstacles


INSTALLER = Installer(
    _edits,
    notes=_notes,
    obstacles=_obstacles,
    programs=("codex",),
    traces=lambda: [os.path.join(_user_folder(), "sessions")],
)
