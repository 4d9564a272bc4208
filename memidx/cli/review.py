"""The `review` command, which lists what needs a person and walks through it."""

import shlex
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress

import click

from memidx.api import Memory
from memidx.cli.facts.layout import format_entry
from memidx.cli.options import with_memory
from memidx.cli.output import Mask, Output, print_to_stderr, style
from memidx.core.rendering import masked_content
from memidx.errors import MemidxError
from memidx.features.review.items import Action, ReviewItem
from memidx.texts import t
from memidx.types import Entry, Scope

_KEY_OF: dict[Action, str] = {
    "keep-a": "a",
    "keep-b": "b",
    "keep-both": "k",
    "still-true": "t",
    "edit": "e",
    "archive": "x",
    "merge": "m",
    "not-the-same": "n",
    "recover": "r",
    "dismiss": "d",
}
_SKIP, _QUIT = "s", "q"
Pair = tuple[str, str]


@click.command(help=t("review.help"))
@click.option("--list", "only_list", is_flag=True, help=t("review.list_help"))
@click.option("--check", is_flag=True, help=t("review.check_help"))
@click.option("--still-true", metavar="ID", help=t("review.still_true_help"))
@click.option("--not-the-same", nargs=2, metavar="ID ID...", help=t("review.not_the_same_help"))
@click.option("--merge", nargs=2, metavar="KEEP DROP", help=t("review.merge_help"))
@click.option("--scope", type=click.Choice(["project", "user"]), help=t("review.scope_help"))
@click.argument("more_ids", nargs=-1, metavar="")  # an option cannot take any number of values
@with_memory
def review(
    memory: Memory,
    output: Output,
    only_list: bool,
    check: bool,
    still_true: str | None,
    not_the_same: Pair | None,
    merge: Pair | None,
    scope: Scope | None,
    more_ids: tuple[str, ...],
) -> None:
    if more_ids and not not_the_same:
        raise click.UsageError(t("review.stray_ids"))
    if sum(map(bool, (check, still_true, not_the_same, merge))) > 1:
        raise click.UsageError(t("review.one_option"))
    if scope == "user" and (check or still_true):
        raise click.UsageError(t("review.project_only"))
    if still_true:
        output.result(memory.still_true(still_true))
    elif not_the_same:
        output.result(memory.not_the_same(*not_the_same, *more_ids, scope=scope))
    elif merge:
        output.result(memory.merge_facts(*merge, scope=scope))
    elif check:
        items = memory.outdated()
        _list(output, items, t("review.none_outdated"))
        sys.exit(1 if items else 0)
    elif only_list or output.as_json or not (sys.stdin.isatty() and sys.stdout.isatty()):
        _list(output, memory.review(scope), t("review.nothing"))
    else:
        _walk_through(memory, output, scope)


def _list(output: Output, items: Sequence[ReviewItem], if_none: str) -> None:
    def text() -> str:
        return "\n\n".join(f"{_describe(x, output.mask)}\n{output.mask(_commands(x))}" for x in items)

    output.show(items, text)
    output.hint(t("review.count", count=len(items)) if items else if_none)


def _describe(item: ReviewItem, mask: Mask) -> str:
    """Return the item's kind and reason, and a line for each entry."""
    kind = t(f"review.kind.{item.kind}") + (f" ({t('reading.user')})" if item.scope == "user" else "")
    reason = t("review.outdated") if item.kind == "outdated" else mask(item.reason)
    lines = [f"{style(f'[{kind}]', fg='magenta', bold=True)} {reason}"]
    entries = item.entries
    if item.kind == "similar":  # the two that the actions name stand together
        entries = (entries[0], entries[-1], *entries[1:-1])
    for entry in entries:
        side = ""
        if item.kind in ("conflict", "similar"):
            side = {item.entries[0]: "A ", item.entries[-1]: "B "}.get(entry, "+ ")
        lines.append(f"  {side}{format_entry(entry, mask)}")
        lines += [style(f"    ({mask(mark)})", fg="magenta") for mark in entry.marks]
    return "\n".join(lines)


def _commands(item: ReviewItem) -> str:
    """Return a line for each action, with the command that takes it."""
    ids = [shlex.quote(entry.handle) for entry in item.entries]
    own, scope = shlex.quote(item.id or ""), f"--scope {item.scope}"
    lines = []
    for action in item.actions:
        match action:
            case "still-true":
                command = f"review --still-true {own}"
            case "edit":
                command = f"edit {own} {scope} --content TEXT"
            case "archive" if item.kind == "full":
                command = f"archive ID {scope}"
            case "archive":
                command = f"archive {ids[0]} {scope} --obsolete"
            case "merge":
                command = f"review --merge {ids[-1]} {ids[0]} {scope}"
            case "not-the-same":
                command = f"review --not-the-same {ids[-1]} {' '.join(ids[:-1])} {scope}"
            case "recover":
                command = f"recover {own}"
            case "dismiss":
                command = f"recover {own} --dismiss"
            case _:
                command = f"resolve {own} {action} {scope}"
        lines.append(style(f"  > {_label(item, action)}: memidx {command}", dim=True))
    return "\n".join(lines)


def _label(item: ReviewItem, action: Action) -> str:
    if action == "archive" and item.kind in ("similar", "full"):
        return t(f"review.action.archive_{item.kind}")
    if action == "not-the-same" and len(item.entries) > 2:
        return t("review.action.keep_all")
    return t(f"review.action.{action}")


def _walk_through(memory: Memory, output: Output, scope: Scope | None) -> None:
    """Ask about each item in turn. The list is made anew after a change, which may settle other items."""
    items, skipped = memory.review(scope), list[ReviewItem]()
    while waiting := [x for x in items if _subject(x) not in map(_subject, skipped)]:
        item = waiting[0]
        click.echo(f"\n{t('review.left', count=len(waiting))} {_describe(item, output.mask)}")
        actions = {_KEY_OF[action]: action for action in item.actions}
        labels = {key: _label(item, action) for key, action in actions.items()}
        labels |= {_SKIP: t("review.action.skip"), _QUIT: t("review.action.quit")}
        question = "  ".join(f"[{style(key, bold=True)}] {label}" for key, label in labels.items())
        choices = click.Choice(list(labels), case_sensitive=False)
        key = click.prompt(question, _SKIP, type=choices, show_choices=False)
        if key == _QUIT:
            break
        if key == _SKIP:
            skipped.append(item)
        else:
            _take(memory, output, item, actions[key])
            items = memory.review(scope)
    output.hint(t("review.still_waiting", count=len(items)) if items else t("review.nothing"))


def _subject(item: ReviewItem) -> tuple[str | None, ...]:
    """Return what an item is about, which stays the same while other items are settled."""
    handles = () if item.kind == "full" else (entry.handle for entry in item.entries)
    return item.kind, item.scope, *handles


def _take(memory: Memory, output: Output, item: ReviewItem, action: Action) -> None:
    """Take an action, asking for its text if it has one. A failure is told, and the item stays."""
    content = None
    if action in ("edit", "merge"):
        content = _ask_for_text(item.entries[-1], output.mask)
    try:
        click.echo(output.mask(memory.settle(item, action, content).message))
    except MemidxError as error:
        print_to_stderr(t("cli.error", message=error))


def _ask_for_text(entry: Entry, mask: Mask) -> str:
    """Let the person change a text, in place where the system has readline. Enter alone keeps it."""
    shown = masked_content(entry.topic, entry.content, mask)
    with ExitStack() as stack:
        with suppress(ImportError):
            import readline  # Windows has none, and importing it changes how all input is read

            readline.set_startup_hook(lambda: readline.insert_text("" if "\n" in shown else shown))
            stack.callback(readline.set_startup_hook)
        try:
            typed = input(t("review.text_prompt")).strip()
        except EOFError:
            raise click.Abort from None
    return entry.content if typed in ("", shown) else typed
