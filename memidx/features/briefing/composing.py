"""The briefing: what a conversation is told when it starts, and again after each compaction."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import NamedTuple

from memidx.context import Context
from memidx.core.document import is_section
from memidx.core.masking import mask
from memidx.core.speech import shortened
from memidx.errors import ReadError
from memidx.features.briefing.candidates import Candidates, gather, is_rule
from memidx.features.briefing.layout import HOST_BYTES, Message, size
from memidx.features.briefing.paths import concerns_folder, names_by_project
from memidx.features.conversations.recall import latest_work
from memidx.features.projects.addresses import without_prefix
from memidx.store.page_files import remembered_page_paths
from memidx.store.pins import Pin, read_pins
from memidx.texts import t
from memidx.types import Hit

_WORK_BYTES = 1500  # kept for the latest work, once some facts have to be left out anyway
_TITLES_CHARS = 300


class Briefing(NamedTuple):
    """The text that a new conversation gets, with the facts that are in it and those that did not fit."""

    text: str
    bytes: int
    limit: int
    facts: tuple[Hit, ...]
    left_out: tuple[Hit, ...]
    pinned: tuple[Hit, ...]


def next_briefing(context: Context) -> Briefing:
    """Return what a conversation that started here now would get; nothing where briefings are off."""
    if context.ignored or not context.settings.briefing:
        return Briefing("", 0, HOST_BYTES, (), (), ())
    return compose(context, gather(context))


def compose(
    context: Context,
    candidates: Candidates,
    held: Collection[str] = (),
    compacted: str | None = None,
    note: str = "",
) -> Briefing:
    """Write a briefing of the candidates that the model does not hold already.

    `compacted` is the conversation's session, if the briefing follows a compaction. A `note` ends it.
    """
    pinned = _pinned(context, candidates.facts)
    wanted = {key: fact for key, fact in (candidates.in_use | pinned).items() if key not in held}
    message = Message("briefing", t("briefing.opening"), context.settings.sensitive_scan, by_section=True)
    notes = [t("reading.unreadable", cause=fault) for fault in candidates.faults] + _page_titles(context)
    if note:
        notes.append(note)
    chosen, text = wanted, ""
    if sum(len(fact.content) for fact in wanted.values()) < HOST_BYTES:
        text = message.text(wanted, notes)
    if size(text) > HOST_BYTES or (wanted and not text):
        room = HOST_BYTES - size(latest_work(context, _WORK_BYTES, compacted))
        longest_note = t("briefing.left_out", count=len(wanted))
        fitting = message.fitting(_by_priority(context, wanted, pinned), room, [longest_note, *notes])
        chosen = {key: fact for key, fact in wanted.items() if key in fitting}
        if len(chosen) < len(wanted):
            notes.insert(0, t("briefing.left_out", count=len(wanted) - len(chosen)))
        text = message.text(chosen, notes, cut_long=True)
    text = "\n".join(filter(None, (text, latest_work(context, HOST_BYTES - size(text) - 1, compacted))))
    left_out = tuple(fact for key, fact in wanted.items() if key not in chosen)
    return Briefing(text, len(text.encode()), HOST_BYTES, (*chosen.values(),), left_out, (*pinned.values(),))


def _pinned(context: Context, facts: Mapping[str, Hit]) -> dict[str, Hit]:
    pins = read_pins(context.home)
    identities: dict[str | None, str] = {place.root: place.identity for place in context.places()}
    handles = {pin.handle for pin in pins}
    return {
        key: fact
        for key, fact in facts.items()
        if (handle := fact.id or without_prefix(fact.handle)) in handles
        and Pin.of(identities.get(fact.project), handle, fact.topic) in pins
    }


def _by_priority(context: Context, facts: Mapping[str, Hit], pinned: Collection[str]) -> dict[str, Hit]:
    """Order the facts by their claim to a place in a briefing that cannot hold them all."""
    folders = names_by_project(context, context.directory) if context.directory else {}
    pitfalls = {name for name in {x.section for x in facts.values()} if is_section(name, "pitfalls")}

    def priority(key: str) -> tuple[object, ...]:
        fact = facts[key]
        folder = folders.get(fact.project)
        is_pitfall, is_near = fact.section in pitfalls, bool(folder and concerns_folder(fact, folder))
        claims = key in pinned, fact.scope == "user", is_pitfall + is_near, is_rule(fact)
        return *claims, fact.at or "", fact.kind == "fact"

    return {key: facts[key] for key in sorted(facts, key=priority, reverse=True)}


def _page_titles(context: Context) -> list[str]:
    """Return a line of page titles for each memory that has pages."""
    lines = []
    for folder in context.as_model().coverage("both").near:
        with suppress(ReadError):  # the facts are still good; asking for a page names the fault
            if titles := remembered_page_paths(context.home, folder):
                names = shortened(
                    ", ".join(mask(x, context.settings.sensitive_scan).text for x in titles), _TITLES_CHARS
                )
                lines.append(t(f"briefing.{folder.scope}_pages", count=len(titles), names=names))
    return lines
