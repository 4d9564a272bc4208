"""The commands about what a model is given unasked: `briefing`, `pin` and `unpin`."""

from collections.abc import Iterator, Sequence

import click

from memidx import Given, Memory
from memidx.cli.options import entry_id_argument, with_memory
from memidx.cli.output import Mask, Output
from memidx.core.code_lines import indented_below
from memidx.core.journal.display import local_time
from memidx.core.rendering import masked_content
from memidx.texts import t
from memidx.types import Scope


@click.command(help=t("briefing.help"))
@click.option("--session", metavar="ID", help=t("briefing.session_help"))
@click.option("--last", is_flag=True, help=t("briefing.last_help"))
@with_memory
def briefing(memory: Memory, output: Output, session: str | None, last: bool) -> None:
    if session and last:
        raise click.UsageError(t("briefing.session_or_last"))
    if session or last:
        given = memory.given(session)
        output.show(given, lambda: "\n".join(_given_lines(given, output.mask)))
        if not given:
            output.hint(t("briefing.nothing_given"))
        return
    composed = memory.briefing()
    output.mask = str  # it is masked already, and its own tags must stay
    counts = {"facts": len(composed.facts), "left_out": len(composed.left_out)}
    sizes = {"bytes": composed.bytes, "limit": composed.limit}
    output.show({"text": composed.text, **sizes, **counts}, lambda: composed.text)
    if not composed.text:
        output.hint(t("briefing.empty" if memory.settings.briefing else "briefing.off"))


@click.command(help=t("briefing.pin_help"))
@entry_id_argument
@with_memory
def pin(memory: Memory, output: Output, id: str, scope: Scope | None) -> None:
    output.result(memory.pin(id, scope=scope))


@click.command(help=t("briefing.unpin_help"))
@entry_id_argument
@with_memory
def unpin(memory: Memory, output: Output, id: str, scope: Scope | None) -> None:
    output.result(memory.unpin(id, scope=scope))


def _given_lines(given: Sequence[Given], mask: Mask) -> Iterator[str]:
    """Yield the facts under a heading for each time and reason at which some were given."""
    if given:
        yield t("briefing.conversation", session=mask(given[0].session))
    heading = None
    for fact in given:
        reason = t(f"briefing.reason_{fact.reason}", file=mask(fact.file or ""))
        if heading != (heading := f"{local_time(fact.at)}  {reason}"):
            yield heading
        labels = " ".join(
            filter(None, (fact.id, fact.topic, t("reading.user") if fact.scope == "user" else None))
        )
        text = masked_content(fact.topic, fact.content, mask) if fact.content else t("briefing.changed_since")
        yield f"  {mask(labels)}: {indented_below(text, '    ')}"
