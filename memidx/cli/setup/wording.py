"""The lines of `setup`'s plan, outcome and ending."""

import os
import sys
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.console import Console
from rich.table import Table
from rich.text import Text

from memidx.cli.conversations import local_time
from memidx.cli.import_conversations import closing_lines
from memidx.cli.output import short_path, style
from memidx.core.rendering import Masker
from memidx.features.conversations.importing import ImportedConversations, ProjectConversations
from memidx.hosts.doctor import install_command
from memidx.hosts.install.installer import Target
from memidx.hosts.registry import HOSTS
from memidx.hosts.setup.glimpse import Glimpse
from memidx.hosts.setup.installations import Installation
from memidx.texts import t

_COLOURS = {"install": "green", "update": "green", "current": None, "skipped": "yellow", "failed": "red"}
_UNWRAPPED = 10_000  # columns, for a pipe
_COMMAND_COLUMNS = 16
_NAMED_FILES = 3  # more are named by their folder


def names(hosts: Sequence[str]) -> str:
    """Return the hosts by the names that their makers give them."""
    return t("setup.comma").join(t(f"setup.host_{host}") if host in HOSTS else host for host in hosts)


def project_name(found: ProjectConversations) -> str:
    """Return the short path of a project that has conversations."""
    return _place(found.project) if found.project else t("talks.no_project")


def plan(installations: Sequence[Installation], projects: Sequence[ProjectConversations]) -> Iterator[str]:
    """Yield all that `setup` would ask about."""
    yield from agents(installations)
    if in_repositories := [x for x in installations if x.project]:
        yield from ("", t("setup.repositories"), *planned_rows(in_repositories))
    if projects:
        yield from conversations(projects)


def agents(installations: Sequence[Installation]) -> Iterator[str]:
    """Yield the agents that were found, each with what would be done there."""
    found = [x for x in installations if x.project is None]
    yield t("setup.agents") if found else _no_agents()
    yield from planned_rows(found)


def planned_rows(installations: Sequence[Installation]) -> Iterator[str]:
    """Yield a row for each installation, with the files that would change."""
    rows = [
        (_subject(x), _status(x, "plan"), _masked(" ".join(x.notes)) or _files(x.paths))
        for x in installations
    ]
    return _table(rows, [_COLOURS[x.action] for x in installations])


def conversations(projects: Sequence[ProjectConversations]) -> Iterator[str]:
    """Yield the numbered list of the projects that have conversations to import."""
    yield from ("", t("setup.conversations"))
    yield from _project_rows(projects)


def outcome(done: Sequence[Installation], allowed: Sequence[str], dry_run: bool) -> Iterator[str]:
    """Yield what came of each installation, and what is left for the person to do there."""
    yield _no_agents() if all(x.project for x in done) else t("setup.agents")
    if dry_run:
        yield from planned_rows(done)
        return
    rows = []
    for one in done:
        is_allowed = one.host in allowed and one.is_due and not one.project
        notes = [t("setup.allowed"), *one.notes] if is_allowed else one.notes
        rows.append((_subject(one), _status(one, "done"), _masked(" ".join(notes))))
    yield from _table(rows, [_COLOURS[x.action] for x in done])


def how_to_install(planned: Installation, home: str) -> str:
    """Return the note on how to make, later, an installation in a repository that was left alone."""
    if _is_git_here(planned):
        return t("setup.later", command="memidx install git")
    return t("setup.later", command=install_command(planned.host, Target(home, planned.project)))


def imported(done: ImportedConversations, has_seen_projects: bool) -> Iterator[str]:
    """Yield what an import added and left out, by project unless the person has just seen that list."""
    if done.projects and not has_seen_projects:
        yield t("setup.by_project")
        yield from _project_rows(done.projects)
    yield from closing_lines(done, _masked)


def ending(
    done: Sequence[Installation], latest: Glimpse | None, project: str | None, offers_import: bool
) -> Iterator[str]:
    """Yield an exchange from the person's history, if they have one, and what to try next."""
    tries = []
    if latest:
        place = _place(latest.project) if latest.project else t("talks.no_project")
        about = (local_time(latest.at), names([latest.host]) if latest.host else "", place)
        yield from ("", t("setup.latest", about=_masked("  ".join(filter(None, about)))))
        yield from _table([(t("setup.you"), latest.request), (t("setup.agent"), latest.answer)])
        everywhere = "" if project and latest.project == project else "--all "
        tries.append((f'memidx search {everywhere}"{latest.search_words}"', t("setup.try_search")))
    if offers_import:
        tries.append(("memidx import --conversations", t("setup.try_import")))
    tries += [("memidx briefing", t("setup.try_briefing")), ("memidx doctor", t("setup.try_doctor"))]
    yield from ("", style(t("setup.next"), bold=True))
    if any(x.is_due or x.action == "current" for x in done if x.host != "git"):
        yield "  " + t("setup.try_agent_history" if latest else "setup.try_agent")
    for command, purpose in tries:  # not in a table, which would break a line that is to be copied
        yield f"  {command.ljust(_COMMAND_COLUMNS)}  {style(f'# {purpose}', dim=True)}"
    yield ""
    yield t("setup.undo")


def _no_agents() -> str:
    return t("setup.no_agents", hosts=", ".join(host for host in HOSTS if host != "git"))


def _subject(installation: Installation) -> str:
    name, project = names([installation.host]), installation.project
    return f"{name} ({_place(project)})" if project and not _is_git_here(installation) else name


def _is_git_here(installation: Installation) -> bool:
    return installation.host == "git" and installation.project == os.getcwd()


def _status(installation: Installation, tense: str) -> str:
    return t(f"setup.{tense}_{installation.action}")


def _files(paths: Sequence[str]) -> str:
    """Return the files' short paths. The many files of a package are named by its folder."""
    if len(paths) > _NAMED_FILES:
        folder = os.path.dirname(paths[0]) + os.sep
        paths = [folder, *(path for path in paths if not path.startswith(folder))]
    return ", ".join(_masked(short_path(path)) for path in paths)


def _place(project: str) -> str:
    """Return a project's path with `~` for home. One relative to here would not say which project it is."""
    home = os.path.expanduser("~")
    return _masked("~" + project[len(home) :] if project.startswith(home + os.sep) else project)


def _project_rows(projects: Sequence[ProjectConversations]) -> Iterator[str]:
    digits = max((len(str(x.conversations)) for x in projects), default=0)
    rows = [
        (
            f"{number}.",
            t("setup.gone", project=project_name(found)) if found.gone else project_name(found),
            str(found.conversations).rjust(digits),
            names(found.hosts),
        )
        for number, found in enumerate(projects, 1)
    ]
    return _table(rows)


def _table(rows: Sequence[Sequence[str]], colours: Sequence[str | None] = ()) -> Iterator[str]:
    """Yield the rows in columns, wrapped to a terminal. `colours` has one for each row's second cell."""
    table = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
    for row, colour in zip_longest(rows, colours):
        cells = [Text(cell, overflow="fold") for cell in row]
        cells[1].stylize(colour or "")
        table.add_row(*cells)
    console = Console(width=None if sys.stdout.isatty() else _UNWRAPPED)
    with console.capture() as captured:
        console.print(table)
    yield from (line.rstrip() for line in captured.get().splitlines())


def _masked(text: str) -> str:
    return Masker(scan=True)(text)
