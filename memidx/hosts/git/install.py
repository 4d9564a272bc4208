"""`memidx install git`: the merge driver, for one repository.

The attributes are committed and name no machine. The command is in the clone's own configuration.
"""

import os
import re
import shlex
from functools import partial

from memidx.core.text import without_bom
from memidx.errors import ProjectError
from memidx.hosts.install.installer import (
    MEMIDX,
    Edit,
    Installer,
    Probe,
    Target,
    line_end,
    with_last_line_ended,
)
from memidx.store.folder import ARCHIVE_NAME, JOURNAL_NAME
from memidx.store.git import git
from memidx.store.home import Home
from memidx.store.page_files import INDEX_NAME, PAGES_FOLDER
from memidx.texts import t

_DRIVER_SECTION = r'(?m)^\[merge "memidx"\][^\n]*\n?(?:[ \t]*\w[^\n]*\n?)*'
# If memidx is gone or declines, git's own merge marks the conflicts; otherwise their side would be missing.
_DRIVER_ARGUMENTS = "merge-driver %O %A %B %P || git merge-file -L ours -L base -L theirs %A %O %B"


def _edits(target: Target) -> list[Edit]:
    """Return the edits of git's config and of `.gitattributes`. Raises ProjectError outside a repository."""
    root = target.project or "."
    config = git(root, "rev-parse", "--git-path", "config")
    if config is None:
        raise ProjectError(t("merge.no_repository", path=root))
    home = Home(target.home)
    settings = home.settings()
    folder = os.path.normpath(settings.project_memory_dir).replace(os.sep, "/")
    drivers = {settings.project_file_name: "memidx", ARCHIVE_NAME: "memidx", JOURNAL_NAME: "union"}
    drivers[f"{PAGES_FOLDER}/{INDEX_NAME}"] = "union"  # the next page save writes it anew
    # At any depth, since a subfolder may have a memory of its own.
    rules = [f"**/{_escape_pattern(f'{folder}/{name}')} merge={driver}" for name, driver in drivers.items()]
    attributes = home.folder(root).guard(os.path.join(root, ".gitattributes"))
    config_path = os.path.normpath(os.path.join(root, os.fsdecode(config).rstrip("\r\n")))
    return [
        Edit(config_path, _with_driver, lambda text: re.sub(_DRIVER_SECTION, "", text), _probes),
        Edit(attributes, partial(_with_rules, rules), partial(_without_rules, rules)),
    ]


def _escape_pattern(name: str) -> str:
    """Return a `.gitattributes` pattern that matches exactly this name."""
    return re.sub(r"[*?\[\\]", r"\\\g<0>", name).replace(" ", "[[:space:]]")


def _with_driver(config: str) -> str:
    """Return git's config with memidx's merge driver added, or brought up to date."""
    program = shlex.join([MEMIDX[0].replace(os.sep, "/"), *MEMIDX[1:]]).replace("%", "%%")
    command = re.sub(r'["\\]', r"\\\g<0>", f"{program} {_DRIVER_ARGUMENTS}")
    section = f'[merge "memidx"]\n\tname = memidx\n\tdriver = "{command}"\n'
    if re.search(_DRIVER_SECTION, config):
        return re.sub(_DRIVER_SECTION, lambda _: section, config)
    return with_last_line_ended(config, "\n") + section


def _probes(config: str) -> list[Probe]:
    """Return a probe for the program of each merge driver of memidx's in git's config."""
    commands = re.findall(r'(?m)^\tdriver = "(.*) merge-driver %O', config)
    programs = (re.sub(r"\\(.)", r"\1", command).replace("%%", "%") for command in commands)
    return [Probe([*shlex.split(program), "--version"], "memidx") for program in programs]


def _with_rules(rules: list[str], attributes: str) -> str:
    """Return `.gitattributes` with the rules that it lacks appended."""
    newline = line_end(attributes)
    present = {line.strip() for line in without_bom(attributes).splitlines()}
    absent = "".join(rule + newline for rule in rules if rule not in present)
    return with_last_line_ended(attributes, newline) + absent if absent else attributes


def _without_rules(rules: list[str], attributes: str) -> str:
    return "".join(line for line in attributes.splitlines(keepends=True) if line.strip() not in rules)


INSTALLER = Installer(_edits, levels=("project",), notes=lambda _: [t("merge.installed")])
