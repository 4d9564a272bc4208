"""Placing imported facts in a draft: by the rules of a save, but all at once and with room in the archive."""

from collections import Counter
from collections.abc import Collection, Sequence

from memidx.errors import InputError
from memidx.rules.admission import objection, one_line
from memidx.rules.document import Document, entry_in, new_document
from memidx.rules.folding import fact_hash, fact_key, topic_key
from memidx.rules.item import NO_NUMBER, Item, format_item, id_number
from memidx.rules.journal.records import Record
from memidx.rules.transfer.batch import Batch
from memidx.rules.transfer.pieces import Action, Fact, Placement, left_out
from memidx.store.draft import Draft
from memidx.texts import t

_Key = tuple[str, str]
_MOST_RIVALS = 20


def place_facts(
    draft: Draft, facts: Sequence[Fact], budget: int, day: str, records: Sequence[Record]
) -> list[Placement]:
    """`records` are the journal's. Raises WriteError."""
    placements: list[Placement] = []
    fit: list[Fact] = []
    for fact in facts:
        outcome = _admitted(draft, fact, day)
        if isinstance(outcome, Fact):
            fit.append(outcome)
        else:
            placements.append(outcome)
    keys = [_key(fact.item) for fact in fit]
    there = {_key(item): item for item in (*draft.archive.items, *draft.memory.items)}
    # Importing a memory file into itself must find its hand-typed entries too, which have no topic.
    untitled = {content: item for (topic, content), item in there.items() if not topic}
    in_use = {key for fact, key in zip(fit, keys, strict=True) if not (fact.item.pending or fact.archived)}
    rivals = _rivals(draft, in_use)
    ids = _Ids(draft, fit, {(x.id, x.hash) for x in records if x.id and x.hash})
    retired = _retired(records)
    new: list[Fact] = []
    renamed: dict[str | None, str] = {}
    brought: dict[_Key, Item] = {}
    for fact, key in zip(fit, keys, strict=True):
        # Twins within a backup were two entries, and stay two.
        twin = there.get(key) or untitled.get(key[1]) or (None if fact.filed else brought.get(key))
        if not (twin or fact.filed) and retired and fact_hash(fact.item.topic, fact.item.content) in retired:
            placements.append(left_out(fact.source, "skipped", t("transfer.retired")))
            continue
        item = twin or fact.item._replace(id=ids.give(fact))
        renamed.setdefault(fact.item.id, item.handle)
        if twin:
            placements.append(_placement(draft, fact, "deduped", twin))
        else:
            brought[key] = item
            new.append(fact._replace(item=item))
    return placements + _add(draft, [_disputing(fact, renamed, rivals) for fact in new], budget)


def _admitted(draft: Draft, fact: Fact, day: str) -> Fact | Placement:
    """The fact as it would be stored, or why it cannot be."""
    item = fact.item
    try:
        item = item._replace(
            content=one_line(item.content, "fact") or "",
            topic=one_line(item.topic),
            at=item.at if fact.filed else item.at or day,
            section=one_line(item.section) or (None if fact.filed else t("files.unsorted")),
            area=one_line(item.area) if draft.folder.project else None,
            extra=one_line(item.extra) or "",
            start=0,
            end=0,
            prefix="- ",
        )
        names = one_line(" ".join(filter(None, (item.id, item.was_id, *item.conflict_with))), "fact")
    except InputError as error:
        return left_out(fact.source, "rejected", str(error))
    texts = (item.content, item.topic, item.section, item.area, item.extra, names)
    if fault := objection(item.content, texts, draft.settings.sensitive_scan):
        return left_out(fact.source, "skipped" if fault == "blank" else "rejected", t(f"transfer.{fault}"))
    if fact.filed and entry_in(format_item(item))._replace(section=item.section, end=0) != item:
        return left_out(fact.source, "rejected", t("transfer.bad_entry"))
    return fact._replace(item=item)


def _retired(records: Sequence[Record]) -> set[str]:
    """The hashes of facts that an import brought, and that were then reworded or deleted on purpose."""
    imported: set[str | None] = set()
    retired: set[str] = set()
    for record in records:
        if record.mode == "import":
            imported.add(record.hash)
        elif record.op in ("update", "delete") and not record.undoes and record.was_hash in imported:
            retired.add(record.was_hash or "")
        if record.op in ("save", "update"):
            retired.discard(record.hash or "")
    return retired


def _key(item: Item) -> _Key:
    return topic_key(item.topic), fact_key(item.content)


def _rivals(draft: Draft, incoming: set[_Key]) -> dict[str, list[str]]:
    """By topic, the ids of the facts in use that the input does not have in use too."""
    found: dict[str, list[str]] = {}
    for item in draft.memory.items:
        if item.id and item.topic and not item.pending and (key := _key(item)) not in incoming:
            found.setdefault(key[0], []).append(item.id)
    return found


def _disputing(fact: Fact, renamed: dict[str | None, str], rivals: dict[str, list[str]]) -> Fact:
    """A heading gathers facts, so those are appended. An entry's own topic names one, so it can conflict."""
    item = fact.item
    others = [renamed[name] for name in item.conflict_with if name in renamed]
    contested = (
        rivals.get(topic_key(item.topic), [])[:_MOST_RIVALS] if fact.filed and not fact.archived else []
    )
    others = list(dict.fromkeys(others + contested))
    return fact._replace(
        item=item._replace(pending=item.pending or bool(contested), conflict_with=tuple(others))
    )


class _Ids:
    """An entry of ours keeps its id, or its lack of one, unless that id was ever another fact's here."""

    def __init__(self, draft: Draft, facts: Sequence[Fact], journaled: Collection[tuple[str, str]]) -> None:
        self._draft, self._journaled, self._used_up_to = draft, journaled, draft.top
        self._taken = Counter(item.id for item in (*draft.memory.items, *draft.archive.items))
        draft.top = max((draft.top, *({id_number(fact.item.id) for fact in facts} - {NO_NUMBER})))

    def give(self, fact: Fact) -> str | None:
        item = fact.item
        if not (fact.filed and item.id):
            return None if fact.filed else self._draft.new_id()
        is_free = id_number(item.id) > self._used_up_to
        is_own = is_free or (item.id, fact_hash(item.topic, item.content)) in self._journaled
        self._taken[item.id] += 1
        return item.id if is_own and self._taken[item.id] == 1 else self._draft.new_id()


def _add(draft: Draft, facts: Sequence[Fact], budget: int) -> list[Placement]:
    start = new_document(draft.folder.scope)
    if any(fact.filed for fact in facts):  # a backup brings its own sections, in its own language
        start = Document(start.text.partition("\n## ")[0])
    memory = Batch(draft.memory if draft.memory.text else start)
    archive = Batch(draft.archive if draft.archive.text else new_document("archive"))
    placements = []
    for fact in facts:
        item = fact.item._replace(section=memory.spelling(fact.item.section))
        if fact.archived or memory.size + memory.cost(item) > budget:
            item = fact.item._replace(section=archive.spelling(fact.item.section))
            archive.add(item)
            draft.log("archive", item, mode="import")
            reason = None if fact.archived else t("transfer.over_budget")
            placements.append(_placement(draft, fact, "archived", item)._replace(reason=reason))
        else:
            memory.add(item)
            fields = {"with": ",".join(item.conflict_with) or None, "mode": "import"}
            draft.log("conflict" if item.pending else "save", item, **fields)
            placements.append(_placement(draft, fact, "conflicted" if item.pending else "created", item))
    actions = {placement.action for placement in placements}
    if "archived" in actions:
        draft.archive = archive.result()
    if actions - {"archived"}:
        draft.memory = memory.result()
    return placements


def _placement(draft: Draft, fact: Fact, action: Action, item: Item) -> Placement:
    return Placement(*fact.source[:2], action, draft.folder.scope, item.handle, item.topic, fact.item.content)
