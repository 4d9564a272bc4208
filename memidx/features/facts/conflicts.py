"""Listing the contradictions that are frozen, and settling them."""

from collections.abc import Iterable

from memidx.arguments import check_choice
from memidx.context import Context
from memidx.core.conflicts import Dispute, find_disputes, settled
from memidx.core.document import facts_in_use
from memidx.core.fact import Fact
from memidx.errors import ChangedError, InputError
from memidx.features.changes import apply_change
from memidx.features.facts.lookup import IN_USE, find_unchanged, folder_holding
from memidx.store.draft import Draft
from memidx.texts import t
from memidx.types import Conflict, Entry, ReadScope, Resolution, Result, Scope


def list_conflicts(context: Context, scope: ReadScope) -> list[Conflict]:
    """Return one conflict for each pending entry in the scope."""
    conflicts = []
    for folder, memory in context.documents(scope):
        archive = context.home.document(folder, archived=True)
        for dispute in find_disputes(facts_in_use(memory, archive)):
            entries = {x: folder.entry(x, x.overflow and x in archive.facts) for x in dispute.sides}
            conflicts.append(
                Conflict(
                    topic=dispute.pending.topic,
                    pending=entries[dispute.pending],
                    others=tuple(entries[x] for x in dispute.others),
                    a=entries[dispute.sides[0]],
                    b=entries[dispute.sides[-1]],
                )
            )
    return conflicts


def resolve(
    context: Context, id: str, action: Resolution, scope: Scope | None, seen: Conflict | None
) -> Result:
    """Settle the conflict of a pending entry. Raises InputError if the entry is not pending."""
    check_choice("action", action, Resolution)
    folder, archived = folder_holding(context, id, scope, IN_USE, prefer_pending=True)
    if action == "later":
        if not any(fact.pending for fact in context.home.document(folder, archived).named(id)):
            raise InputError(t("facts.not_pending", id=id))
        return Result("later", id, t("facts.later", id=id))
    return apply_change(context, folder, lambda draft: _plan_resolve(draft, id, action, seen))


def _plan_resolve(draft: Draft, handle: str, action: Resolution, seen: Conflict | None) -> Result:
    """Keep the sides of the conflict that the action names, and delete the others.

    Raises InputError if the entry is not pending, and ChangedError if a side is not as `seen`.
    """
    pending = find_unchanged(draft, handle, seen.pending if seen and draft.find(handle).pending else None)
    dispute = next((found for found in find_disputes(draft.in_use()) if found.pending is pending), None)
    if dispute is None:
        raise InputError(t("facts.not_pending", id=pending.handle))
    now = [draft.folder.entry(fact, draft.is_overflow(fact)) for fact in dispute.others]
    if seen and _without_line_numbers(now) != _without_line_numbers(seen.others):
        new, old = ("; ".join(entry.content for entry in entries) for entries in (now, seen.others))
        raise ChangedError(t("facts.changed", id=handle, now=new, seen=old))
    if action == "keep-a" and not dispute.others:  # whoever says so does not mean to keep the pending one
        return Result("rejected", pending.id, t("commands.other_side_gone", id=pending.handle))
    kept = dispute.kept_by(action)
    dropped = [fact for fact in dispute.sides if fact not in kept]
    changes: dict[Fact, Fact | None] = dict.fromkeys(dropped)
    for fact in dropped:
        draft.log_in_use("delete", None, fact, action=action)
    outcome = {
        "action": action,
        "keep": ",".join(fact.handle for fact in kept),
        "drop": ",".join(fact.handle for fact in dropped),
    }
    if pending in kept:
        changes[pending] = settled(pending)
        draft.log_in_use("resolve", settled(pending), pending, **outcome)
    else:
        draft.log("resolve", id=kept[0].id, topic=kept[0].topic, **outcome)
    draft.change_in_use(changes | _redirect_conflicts_to_winner(draft, dispute, dropped, kept[0]))
    gone = [t("facts.dropped", id=fact.handle, content=fact.quoted) for fact in dropped]
    stays = pending if pending in kept else kept[0]
    return Result("resolved", stays.id, " ".join([t("facts.resolved", ids=outcome["keep"]), *gone]))


def _without_line_numbers(entries: Iterable[Entry]) -> set[Entry]:
    return {entry._replace(line=0) for entry in entries}


def _redirect_conflicts_to_winner(
    draft: Draft, dispute: Dispute, losers: list[Fact], winner: Fact
) -> dict[Fact, Fact]:
    """Return and journal the changes by which other pending entries contest the winner instead of a loser."""
    if not winner.id:
        return {}
    lost, changes = {fact.id for fact in losers}, {}
    for fact in draft.in_use():
        if fact.pending and lost.intersection(fact.conflict_with) and fact not in dispute.sides:
            rivals = tuple(dict.fromkeys(winner.handle if x in lost else x for x in fact.conflict_with))
            changes[fact] = fact._replace(conflict_with=rivals)
            draft.log_in_use("update", changes[fact], fact, **{"with": ",".join(rivals)})
    return changes
