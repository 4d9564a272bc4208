"""Bringing lost changes back, or dismissing them."""

from collections.abc import Sequence

from memidx.context import Context
from memidx.core.fact import Fact
from memidx.core.journal.chains import Holdings, State, Tip, masked, states_in
from memidx.core.journal.replay import is_a_conclusion
from memidx.core.masking import MASK, holds_mask, with_secrets_of
from memidx.core.placement import add_by_topic
from memidx.core.text import fact_hash
from memidx.errors import NotFoundError
from memidx.features.changes import apply_change
from memidx.features.projects.addresses import HERE
from memidx.features.recovery.copies import copies_in_reach
from memidx.features.recovery.lost import all_lost, name_of
from memidx.features.recovery.lost_pages import LostPage, recover_pages
from memidx.store.draft import Draft
from memidx.store.journal_copy import JournalCopy
from memidx.store.page_copies import drop_versions
from memidx.store.rivals import are_on_one_subject
from memidx.texts import t
from memidx.types import Result


def recover(context: Context, ids: Sequence[str], dismiss: bool) -> Result:
    """Bring back the lost changes to these entries, or all; given `dismiss`, stop offering them instead.

    Raises NotFoundError, changing nothing, for an id that has no lost change.
    """
    wanted, found = {name.lower().removeprefix(f"{HERE}:") for name in ids}, set()
    chosen: dict[JournalCopy, list[Tip | LostPage]] = {}
    for copy in copies_in_reach(context):
        for change in all_lost(context.home, copy):
            found.add(name := name_of(context, copy, _handle_of(change)).lower())
            if not wanted or name in wanted:
                chosen.setdefault(copy, []).append(change)
    if unknown := wanted - found:
        raise NotFoundError(t("recovery.not_lost", ids=", ".join(sorted(unknown))))
    results = [_recover_in(context, copy, changes, dismiss) for copy, changes in chosen.items()]
    if not results:
        return Result("unchanged", None, t("recovery.nothing"))
    outcome = next((result for result in results if result.action != "rejected"), results[0])
    return outcome._replace(message=" ".join(result.message for result in results))


def _recover_in(
    context: Context, copy: JournalCopy, chosen: Sequence[Tip | LostPage], dismiss: bool
) -> Result:
    """Bring back, or dismiss, these changes to one memory."""
    tips, pages = [x for x in chosen if isinstance(x, Tip)], [x for x in chosen if isinstance(x, LostPage)]
    recovered: list[Tip] = []

    def plan(draft: Draft) -> Result:
        recovered.clear()
        notes = _recover_facts(draft, tips, recovered)
        if pages:
            notes += recover_pages(context.home, draft, pages)
        if not (recovered or pages):
            return Result("rejected", None, " ".join(notes))
        last_id = next((x["id"] for x in reversed(draft.records) if x.get("id")), None)
        told = t("recovery.recovered", ids=_names(context, copy, [*recovered, *pages]))
        return Result("recovered", last_id, " ".join([told, *notes]))

    if dismiss:
        result = Result("dismissed", None, t("recovery.dismissed", ids=_names(context, copy, chosen)))
    else:
        result = apply_change(context, copy.folder, plan, budgeted=False)
    copy.settle([tip.key for tip in (tips if dismiss else recovered)], result.action)
    for page in pages:
        drop_versions(copy, page.title, only=page.record)
    return result


def _handle_of(change: Tip | LostPage) -> str:
    return change.subject.fact.handle if isinstance(change, Tip) else change.handle


def _names(context: Context, copy: JournalCopy, changes: Sequence[Tip | LostPage]) -> str:
    return ", ".join(dict.fromkeys(name_of(context, copy, _handle_of(change)) for change in changes))


def _recover_facts(draft: Draft, chosen: Sequence[Tip], recovered: list[Tip]) -> list[str]:
    """Make each change again and add it to `recovered`, unless all its text is masked; return notes."""
    notes = []
    there_before = {fact.identity for fact in draft.in_use()}
    # Removals go first, so that nothing is frozen against an entry that is about to leave.
    for tip in sorted(chosen, key=lambda tip: tip.state is not None and tip.state.is_in_use):
        here = Holdings(states_in(draft.memory, draft.archive))
        old, new = here.reverted(tip), tip.state
        if new and old and holds_mask(new.fact.content):
            new = new._replace(fact=_unmasked(new.fact, old.fact, tip.record.hash))
        if new and new.fact.content == MASK:
            notes.append(t("recovery.masked", id=new.fact.handle))
            continue
        if new and tip.record.masked and holds_mask(new.fact.content):
            notes.append(t("recovery.back_masked", id=new.fact.handle))
        recovered.append(tip)
        if old:
            _change_again(draft, tip, old, new)
        elif new and not here.shows(tip):
            notes += _save_again(draft, tip, new, there_before)
    return notes


def _unmasked(fact: Fact, old: Fact, text_hash: str | None) -> Fact:
    """Return the journal's entry with the old one's secrets, if those are what the journal masked."""
    if masked(old).content == fact.content:
        return fact._replace(content=old.content)
    content = with_secrets_of(old.content, fact.content)
    return fact._replace(content=content) if fact_hash(fact.topic, content) == text_hash else fact


def _change_again(draft: Draft, tip: Tip, old: State, new: State | None) -> None:
    """Rewrite, move or remove the entry that git has put back as it was."""
    fields = {"action": "recovered", "reason": tip.record.reason}
    if new is None:
        draft.log("delete", None, old.fact, archived=old.archived or None, **fields)
        draft.replace({old.fact: None}, old.archived)
        return
    fact = new.fact._replace(id=old.fact.id or new.fact.id, was_id=old.fact.was_id, section=old.fact.section)
    if new.archived == old.archived:
        fact = fact._replace(prefix=old.fact.prefix)
        draft.log("update", fact, old.fact, archived=old.archived or None, **fields)
        draft.replace({old.fact: fact}, old.archived)
    else:
        fact = fact._replace(prefix="- ")
        draft.log("archive" if new.archived else "restore", fact, old.fact, **fields)
        draft.replace({old.fact: None}, old.archived)
        draft.add([fact], fact.section, new.archived)


def _save_again(
    draft: Draft, tip: Tip, new: State, there_before: set[tuple[str | None, str | None, str]]
) -> list[str]:
    """Add an entry that is in neither file, and return notes if it gets a new id or is frozen."""
    notes = []
    fact = new.fact._replace(prefix="- ", section=tip.record.section)
    rivals = [x for x in _rivals(draft, tip, fact) if x.identity in there_before] if new.is_in_use else []
    if draft.memory.named(fact.handle) or draft.archive.named(fact.handle):
        fact = fact._replace(id=draft.new_id())
        notes.append(t("recovery.renumbered", was=new.fact.handle, id=fact.id))
    if rivals:
        fact = fact._replace(pending=True, conflict_with=tuple(rival.handle for rival in rivals))
        notes.append(t("recovery.frozen", id=fact.handle, others=", ".join(fact.conflict_with)))
    fields = {
        "action": "recovered",
        "archived": new.archived or None,
        "wasId": new.fact.id if new.fact.id != fact.id else None,
        "with": ",".join(fact.conflict_with) or None,
    }
    op = "conflict" if fact.pending else "save"
    draft.log("archive" if new.archived else op, fact, **fields)
    placed = add_by_topic(draft.started(new.archived), [fact], fact.section)
    draft.set_document(placed.document, new.archived)
    return notes


def _rivals(draft: Draft, tip: Tip, fact: Fact) -> list[Fact]:
    """Return the entries in use that the fact would have been frozen against, had they been there."""
    stood_alone = is_a_conclusion(tip.first)
    in_use = (other for other in draft.in_use() if other.id and not other.pending)
    return [x for x in in_use if are_on_one_subject(x, fact) and (stood_alone or x.id == fact.id)]
