"""The commands that capture and read past conversations: `conversations`, `recent`, `compile` and `hook`."""

import sys
from collections.abc import Iterator
from datetime import datetime
from textwrap import indent

import click

from memidx.api import Memory
from memidx.cli.options import with_memory
from memidx.cli.output import Mask, Output, short_path, style
from memidx.core.digest_format import Conversation, Step
from memidx.features.conversations.browsing import ConversationPage
from memidx.texts import t
from memidx.types import Result

_SHOWN = 20


@click.group(help=t("talks.help"), invoke_without_command=True)
@click.pass_context
def conversations(context: click.Context) -> None:
    if context.invoked_subcommand is None:
        context.invoke(list_conversations)


@conversations.command("list", help=t("talks.list_help"))
@click.option("--all", "everywhere", is_flag=True, help=t("talks.all_option"))
@click.option("-n", "--limit", type=int, default=_SHOWN, show_default=True, help=t("talks.limit_option"))
@click.option("--offset", type=int, default=0, help=t("talks.offset_option"))
@with_memory
def list_conversations(memory: Memory, output: Output, everywhere: bool, limit: int, offset: int) -> None:
    found = memory.conversations("all" if everywhere else "project", limit=limit, offset=offset)
    output.show(found, lambda: "\n".join(_summary(x, output.mask, everywhere) for x in found))
    if not found and not offset:
        output.hint(t("talks.none"))
    elif len(found) == limit:
        output.hint(t("talks.more", offset=offset + limit))


@conversations.command(help=t("talks.show_help"))
@click.argument("session")
@click.option("-n", "--limit", type=int, help=t("talks.limit_option"))
@click.option("--offset", type=int, default=0, help=t("talks.offset_option"))
@with_memory
def show(memory: Memory, output: Output, session: str, limit: int | None, offset: int) -> None:
    page = memory.conversation_show(session, limit=limit, offset=offset)
    output.show(page, lambda: "\n".join(_page_lines(page, output.mask)))


@conversations.command(help=t("talks.forget_help"))
@click.argument("session")
@click.option("--yes", is_flag=True, help=t("history.yes_help"))
@with_memory
def forget(memory: Memory, output: Output, session: str, yes: bool) -> None:
    if not yes:
        found = memory.conversation_show(session, limit=1).conversation
        session, about = found.session, {"session": found.session, "title": found.title}
        if not sys.stdin.isatty():
            output.result(Result("rejected", session, t("talks.needs_yes", **about)))
        click.confirm(output.mask(t("talks.confirm", **about)), abort=True, err=True)
    output.result(memory.conversation_forget(session))


def _summary(conversation: Conversation, mask: Mask, with_project: bool) -> str:
    """Return two lines: the conversation's title, and what names and describes it."""
    about = (
        local_time(conversation.last_at),
        t("talks.turns", count=conversation.turns),
        conversation.host,
        conversation.branch,
        t("talks.scripted") if conversation.scripted else None,
        short_path(conversation.project) if with_project and conversation.project else None,
    )
    name, details = style(mask(conversation.session), fg="yellow"), mask("  ".join(filter(None, about)))
    return f"{name}  {style(details, dim=True)}\n    {mask(conversation.title)}"


def _page_lines(page: ConversationPage, mask: Mask) -> Iterator[str]:
    yield _summary(page.conversation, mask, with_project=True)
    for turn in page.turns:
        yield "\n" + style(local_time(turn.at), bold=True)
        yield from (_step_lines(step, mask) for step in turn.steps)


def _step_lines(step: Step, mask: Mask) -> str:
    text = mask(step.text)
    if step.kind == "prompt":
        return style(indent(text, "> ", lambda _: True), fg="cyan")
    if step.kind == "file":
        return style(t("talks.changed", path=text), fg="green")
    if step.kind == "answer":
        return text
    command = style(f"$ {text}", dim=True)
    if step.failed:
        return f"{command}\n{style(indent(t('talks.failed', error=mask(step.error)), '  '), fg='red')}"
    return command


def local_time(at: str) -> str:
    """Return a turn's time in the local zone, to the minute."""
    try:
        return f"{datetime.fromisoformat(at).astimezone():%Y-%m-%d %H:%M}"
    except (ValueError, OverflowError, OSError):  # a heading may be edited by hand
        return at


@click.command(help=t("sessions.recent_help"))
@with_memory
def recent(memory: Memory, output: Output) -> None:
    text = memory.recent()
    output.mask = str  # it is masked already, and its own tags must stay
    output.show({"text": text}, lambda: text)
    if not text:
        output.hint(t("sessions.no_turns"))


@click.command("compile", help=t("sessions.compile_help"))
@click.option("--dry-run", is_flag=True, help=t("sessions.compile_dry_run"))
@click.option("--again", is_flag=True, help=t("sessions.compile_again"))
@with_memory
def compile_turns(memory: Memory, output: Output, dry_run: bool, again: bool) -> None:
    compiled = memory.compile(dry_run=dry_run, again=again)
    output.mask = str  # it is masked already
    output.show(compiled, lambda: compiled.text)


# For `--help`, and `-C DIR hook`: `__main__` runs a plain `hook` before click is imported.
@click.command(
    help=t("sessions.hook_help"), options_metavar="", context_settings={"ignore_unknown_options": True}
)
@click.argument("arguments", nargs=-1, metavar="HOST [--home DIR]")
def hook(arguments: tuple[str, ...]) -> None:
    from memidx.hosts.hook import run  # the other commands here do without the hosts

    run(arguments)
