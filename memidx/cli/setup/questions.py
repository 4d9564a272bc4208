"""The questions that `setup` asks in a terminal. Nothing changes until all are answered."""

import os
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import click

from memidx.cli.setup import wording
from memidx.features.conversations.importing import ProjectConversations
from memidx.hosts.install.installer import Target
from memidx.hosts.install.targets import current_checkout
from memidx.hosts.setup.installations import Installation, lacks_permission, own_question
from memidx.texts import t


class Answers(NamedTuple):
    """What the person agreed to, besides installing in the agents. The defaults are those of `--yes`."""

    agreed: Sequence[str] = ()  # the hosts whose own question got a yes
    allowed: Sequence[str] = ()  # the hosts that may use the tools without asking
    repositories: Sequence[Installation] = ()
    imports: bool = False
    left_out: Sequence[str] = ()  # the folders whose conversations are not imported
    has_seen_projects: bool = False


def ask(
    home: str, plan: list[Installation], find_projects: Callable[[], Sequence[ProjectConversations]] | None
) -> Answers | None:
    """Return the person's answers, or None if they decline to install. Raises click's Abort.

    Without `find_projects`, all conversations are to be imported with no question.
    """
    agents, target = [x for x in plan if x.project is None and x.action != "failed"], Target(home)
    if any(x.is_due for x in agents) and not click.confirm(t("setup.ask_install"), default=True):
        return None
    agreed = [x.host for x in agents if (text := own_question(x.host, target)) and _confirm(text, False)]
    allowed = _ask_permission([x.host for x in agents if lacks_permission(x.host, target)])
    answers = Answers(agreed, allowed, _ask_repositories(plan))
    return _ask_conversations(answers, find_projects()) if find_projects else answers._replace(imports=True)


def _confirm(question: str, default: bool) -> bool:
    return click.confirm("\n" + question, default=default)


def _ask_permission(hosts: list[str]) -> list[str]:
    """Return the hosts in which to allow the tools: all of these, or none. Enter alone grants nothing."""
    return hosts if hosts and _confirm(t("setup.ask_allow", hosts=wording.names(hosts)), False) else []


def _ask_repositories(plan: list[Installation]) -> list[Installation]:
    """Return the changes to make in repositories: git in this one, and updates of earlier installations."""
    due, checkout = [x for x in plan if x.project and x.is_due], current_checkout()
    git_here = [x for x in due if x.host == "git" and x.project == checkout]
    earlier = [x for x in due if x not in git_here]
    chosen = []
    for group, heading, question in (
        (git_here, t("setup.git"), t("setup.ask_git")),
        (earlier, t("setup.earlier"), t("setup.ask_earlier")),
    ):
        if group:
            click.echo("\n".join(["", heading, *wording.planned_rows(group)]))
            if click.confirm(question, default=True):
                chosen += group
    return chosen


def _ask_conversations(answers: Answers, projects: Sequence[ProjectConversations]) -> Answers:
    """Return the answers with whether to import, and the projects to leave out."""
    answers = answers._replace(has_seen_projects=True)
    if not projects:
        return answers
    click.echo("\n".join(wording.conversations(projects)))
    numbers: set[int] = set()
    if len(projects) > 1:
        numbers = click.prompt(
            t("setup.ask_leave_out"),
            default="",
            show_default=False,
            value_proc=lambda typed: parse_numbers(typed, len(projects)),
        )
    left_out = [project for number, project in enumerate(projects, 1) if number in numbers]
    count = sum(project.conversations for project in projects if project not in left_out)
    if left_out:
        click.echo(t("setup.leaving_out", projects=", ".join(map(wording.project_name, left_out))))
    if not (count and click.confirm(t("setup.ask_import", count=count), default=True)):
        return answers
    # The user's home folder is no project, so it stands for the conversations that ran in none.
    return answers._replace(imports=True, left_out=[x.project or os.path.expanduser("~") for x in left_out])


def parse_numbers(typed: str, highest: int) -> set[int]:
    """Return the numbers in an answer such as "2, 4-6". Raises click's BadParameter, to be asked again."""
    numbers: set[int] = set()
    for part in re.findall(r"[^\s,，、]+", typed):
        found = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", part)
        first, last = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
        if not 1 <= first <= last <= highest:
            raise click.BadParameter(t("setup.bad_number", typed=part, highest=highest))
        numbers.update(range(first, last + 1))
    return numbers
