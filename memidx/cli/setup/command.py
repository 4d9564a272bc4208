"""`setup`, which finds the agents, shows its plan, asks, and only then changes anything."""

import sys
from collections.abc import Iterable
from typing import NamedTuple

import click

from memidx.api import Memory
from memidx.cli.import_conversations import import_with_progress
from memidx.cli.output import Output, print_to_stderr
from memidx.cli.setup import wording
from memidx.cli.setup.questions import Answers, ask
from memidx.features.conversations.importing import ImportedConversations, ProjectConversations
from memidx.hosts.install.installer import Target
from memidx.hosts.setup.glimpse import Glimpse, latest_glimpse
from memidx.hosts.setup.installations import Installation, install, plan_installations
from memidx.store.discovery import is_no_project
from memidx.texts import t


class _Report(NamedTuple):
    """What was done or would be, as `--json` prints it."""

    dry_run: bool
    installations: list[Installation]
    conversations: ImportedConversations | None = None
    latest: Glimpse | None = None


@click.command(help=t("setup.help"))
@click.option("--yes", is_flag=True, help=t("setup.yes_option"))
@click.option("--conversations", is_flag=True, help=t("setup.conversations_option"))
@click.option("--dry-run", is_flag=True, help=t("setup.dry_run_option"))
@click.option("--json", "as_json", is_flag=True, help=t("cli.json"))
def setup(yes: bool, conversations: bool, dry_run: bool, as_json: bool) -> None:
    can_ask = sys.stdin.isatty() and sys.stdout.isatty() and not as_json
    lacks_consent = not (yes or dry_run or can_ask)
    with Memory(None if is_no_project(".") else ".") as memory:
        output = Output(as_json, raw=False, scan=memory.settings.sensitive_scan)
        plan = plan_installations(memory.home)
        if yes:
            answers = Answers(imports=conversations)
            report = _carry_out(memory, output, plan, answers, dry_run)
        elif dry_run or lacks_consent:
            report = _Report(True, plan, _preview_import(memory))
            _say(output, wording.plan(plan, _projects(report.conversations)))
        else:
            _say(output, wording.agents(plan))
            find_projects = None if conversations else lambda: _projects(_preview_import(memory))
            asked = ask(memory.home, plan, find_projects)
            if asked is None:
                _say(output, [t("setup.declined")])
                return
            _say(output, [""])
            report = _carry_out(memory, output, plan, asked, dry_run=False)
    _finish(output, report, lacks_consent)


def _finish(output: Output, report: _Report, lacks_consent: bool) -> None:
    """Print the JSON, or that it was a dry run. Exit with 1 if a part failed or nobody could be asked."""
    output.show(report, lambda: "\n" + t("install.dry_run") if report.dry_run and not lacks_consent else "")
    if lacks_consent:
        print_to_stderr("\n" + t("setup.needs_yes"))
    is_unreadable = report.conversations and "unreadable" in report.conversations.left_out
    if lacks_consent or is_unreadable or any(x.action == "failed" for x in report.installations):
        sys.exit(1)


def _carry_out(
    memory: Memory, output: Output, plan: list[Installation], answers: Answers, dry_run: bool
) -> _Report:
    """Install and import as the answers say, and tell of each part as soon as it is done."""
    done = [_install(planned, memory.home, answers, dry_run) for planned in plan]
    _say(output, wording.outcome(done, answers.allowed, dry_run))
    imported = None
    if answers.imports and memory.settings.capture:
        _say(output, [""])
        imported = import_with_progress(memory, without=answers.left_out, dry_run=dry_run)
        _say(output, wording.imported(imported, has_seen_projects=answers.has_seen_projects))
    elif answers.imports:
        _say(output, ["", t("talks.capture_off")])
    if dry_run:
        return _Report(True, done, imported)
    latest = latest_glimpse(memory)
    offers_import = memory.settings.capture and not (answers.imports or answers.has_seen_projects)
    _say(output, wording.ending(done, latest, memory.identity, offers_import))
    return _Report(False, done, imported, latest)


def _install(planned: Installation, home: str, answers: Answers, dry_run: bool) -> Installation:
    """Make one installation, unless it is in a repository and the person has not agreed to it."""
    host, project = planned.host, planned.project
    if project and planned not in answers.repositories:
        if planned.action == "current":
            return planned
        cause = planned.notes if planned.action == "failed" else ()
        return Installation(host, project, "skipped", notes=(*cause, wording.how_to_install(planned, home)))
    allow_tools = host in answers.allowed and not project
    return install(host, Target(home, project, host in answers.agreed, allow_tools), dry_run)


def _preview_import(memory: Memory) -> ImportedConversations | None:
    """Return what an import would add; None while capture is off."""
    return import_with_progress(memory, dry_run=True) if memory.settings.capture else None


def _projects(preview: ImportedConversations | None) -> tuple[ProjectConversations, ...]:
    return preview.projects if preview else ()


def _say(output: Output, lines: Iterable[str]) -> None:
    """Print lines whose stored texts are masked already, unless the output is JSON."""
    if not output.as_json:
        for line in lines:
            click.echo(line)
