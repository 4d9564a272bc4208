"""Changing, retiring and settling the entries that are already in a draft."""

from collections.abc import Iterable

from memidx.errors import ChangedError, InputError
from memidx.rules.admission import decide
from memidx.rules.conflicts import Dispute, disputes, settled
from memidx.rules.item import Item
from memidx.store.draft import Draft
from memidx.store.saving import refuse_unfit
from memidx.texts import t
from memidx.types import Conflict, Entry, Resolution, Result


def as_seen(draft: Draft, handle: str, seen: Entry | None, archived: bool = False) -> Item:
    """The entry, provided it still is what the caller saw. Raises ChangedError, and as `Draft.find` does."""
    item = draft.find(handle, archived)
    if seen and draft.folder.entry(item, archived)._replace(line=seen.line) != seen:
        raise ChangedError(t("facts.changed", id=handle, now=item.content, seen=seen.content))
    return item


def edit(draft: Draft, old: Item, fields: dict[str, str | None]) -> Result:
    """`fields` holds the new content, topic, section or area, of those that change."""
    content = fields.get("content", old.content) or ""
    topic, area = fields.get("topic", old.topic), fields.get("area", old.area)
    section = draft.memory.section_named(fields["section"]) if "section" in fields else old.section
    new = old._replace(content=content, topic=topic, area=area, section=section)
    if new == old:
        return Result("unchanged", old.id, t("facts.unchanged", id=old.handle))
    # What a person typed into the file is theirs: only the text that this edit brings is judged.
    brought = [
        text for text in fields.values() if text not in (old.content, old.topic, old.section, old.area)
    ]
    if refusal := refuse_unfit(draft, new, brought):
        return refusal
    new = new._replace(id=old.id or draft.new_id())
    if section == old.section:
        draft.log("update", new, old)
        draft.memory = draft.memory.replace({old: new})
    else:
        draft.log("update", new._replace(prefix="- "), old)
        draft.memory = draft.memory.replace({old: None}).add([new], section)
    return Result("updated", new.id, t("facts.updated", id=new.id, was=old.content))


def delete(draft: Draft, item: Item, archived: bool, reason: str | None) -> Result:
    draft.log("delete", None, item, reason=reason, archived=archived or None)
    draft.replace({item: None}, archived)
    return Result("deleted", item.id, t("facts.deleted", id=item.handle, content=item.content))


def archive(draft: Draft, item: Item, obsolete: bool, reason: str | None) -> Result:
    taken = not item.id or draft.archive.named(item.id)
    retired = _for_moving(draft, item, taken=bool(taken))._replace(obsolete=obsolete)
    draft.log("archive", retired, item, reason=reason)
    draft.add([retired], item.section, archived=True)
    draft.memory = draft.memory.replace({item: None})
    told = "obsolete" if obsolete else "archived_pending" if item.pending else "archived"
    return Result("archived", retired.id, t(f"facts.{told}", id=retired.id))


def mark_obsolete(draft: Draft, item: Item, reason: str | None) -> Result:
    """For an entry that is in the archive already."""
    if not item.obsolete:
        marked = item._replace(id=item.id or draft.new_id(), obsolete=True)
        draft.log("update", marked, item, reason=reason, archived=True)
        draft.replace({item: marked}, archived=True)
        item = marked
    return Result("archived", item.id, t("facts.obsolete", id=item.handle))


def restore(draft: Draft, item: Item) -> Result:
    action, existing, _ = decide(draft.memory.items, item, "new")
    if action == "deduped":
        return Result(action, existing[0].id, t("facts.not_restored", id=item.handle, twin=existing[0].id))
    taken = not item.id or draft.memory.named(item.id)
    back = _for_moving(draft, item, taken=bool(taken))._replace(obsolete=False)
    rivals = "; ".join(f"{x.id}: {x.content}" for x in existing)
    notes = [t("facts.also_in_use", others=rivals)] if rivals else []
    draft.log("restore", back, item)
    draft.add([back], item.section)
    draft.archive = draft.archive.replace({item: None})
    return Result("restored", back.id, " ".join([t("facts.restored", id=back.id), *notes]))


def _for_moving(draft: Draft, item: Item, taken: bool) -> Item:
    """An entry crosses between the files under an id that the other file does not use."""
    renamed = item._replace(id=draft.new_id(), was_id=item.id) if taken else item
    return renamed._replace(prefix="- ")


def resolve(draft: Draft, handle: str, action: Resolution, seen: Conflict | None) -> Result:
    """Raises InputError if the entry is not pending, and ChangedError if a side is not as `seen`."""
    pending = as_seen(draft, handle, seen.pending if seen and draft.find(handle).pending else None)
    dispute = next((found for found in disputes(draft.memory.items) if found.pending is pending), None)
    if dispute is None:
        raise InputError(t("facts.not_pending", id=pending.handle))
    if seen and (now := _placeless(map(draft.folder.entry, dispute.others))) != _placeless(seen.others):
        new, old = ("; ".join(entry.content for entry in entries) for entries in (now, seen.others))
        raise ChangedError(t("facts.changed", id=handle, now=new, seen=old))
    if action == "keep-a" and not dispute.others:  # whoever says so does not mean to keep the pending one
        return Result("rejected", pending.id, t("commands.other_side_gone", id=pending.handle))
    kept = dispute.kept_by(action)
    dropped = [item for item in dispute.sides if item not in kept]
    changes: dict[Item, Item | None] = dict.fromkeys(dropped)
    for item in dropped:
        draft.log("delete", None, item, action=action)
    outcome = {
        "action": action,
        "keep": ",".join(item.handle for item in kept),
        "drop": ",".join(item.handle for item in dropped),
    }
    if pending in kept:
        changes[pending] = settled(pending)
        draft.log("resolve", settled(pending), pending, **outcome)
    else:
        draft.log("resolve", id=kept[0].id, topic=kept[0].topic, **outcome)
    draft.replace(changes | _follow_the_winner(draft, dispute, dropped, kept[0]))
    gone = [t("facts.dropped", id=item.handle, content=item.content) for item in dropped]
    stays = pending if pending in kept else kept[0]
    return Result("resolved", stays.id, " ".join([t("facts.resolved", ids=outcome["keep"]), *gone]))


def _placeless(entries: Iterable[Entry]) -> list[Entry]:
    return [entry._replace(line=0) for entry in entries]


def _follow_the_winner(draft: Draft, dispute: Dispute, losers: list[Item], winner: Item) -> dict[Item, Item]:
    """Another pending entry that contested one of the losers contests the winner now."""
    lost, changes = {item.id for item in losers}, {}
    for item in draft.memory.items if winner.id else ():
        if item.pending and lost.intersection(item.conflict_with) and item not in dispute.sides:
            rivals = tuple(dict.fromkeys(winner.handle if x in lost else x for x in item.conflict_with))
            changes[item] = item._replace(conflict_with=rivals)
            draft.log("update", changes[item], item, **{"with": ",".join(rivals)})
    return changes
