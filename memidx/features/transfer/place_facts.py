"""Placing imported facts in a draft: by the rules of a save, but all at once and with room in the archive."""

from collections import Counter
from collections.abc import Collection, Sequence

from memidx.core.document import Document, fact_in, new_document
from memidx.core.fact import NO_NUMBER, Fact, format_fact, id_number
from memidx.core.journal.records import Record
from memidx.core.text import fact_hash, fact_key, topic_key
from memidx.errors import InputError
from memidx.features.facts.admission import one_line, rejection_reason
from memidx.features.transfer.batch import Batch
from memidx.features.transfer.pieces import Action, FoundFact, Placement, left_out
from memidx.store.draft import Draft
from memidx.texts import t

_Key = tuple[str, str]
_MOST_RIVALS = 20


def place_facts(
    draft: Draft, found_facts: Sequence[FoundFact], budget: int, day: str, records: Sequence[Record]
) -> list[Placement]:
    """`records` are the journal's. Raises WriteError."""
    placements: list[Placement] = []
    fit: list[FoundFact] = []
    for found in found_facts:
        outcome = _admitted(draft, found, day)
        if isinstance(outcome, FoundFact):
            fit.append(outcome)
        else:
            placements.append(outcome)
    keys = [_key(found.fact) for found in fit]
    there = {_key(fact): fact for fact in (*draft.archive.facts, *draft.memory.facts)}
    # Importing a memory file into itself must find its hand-typed entries too, which have no topic.
    untitled = {content: fact for (topic, content), fact in there.items() if not topic}
    in_use = {key for found, key in zip(fit, keys, strict=True) if not (found.fact.pending or found.archived)}
    rivals = _rivals(draft, in_use)
    ids = _Ids(draft, fit, {(x.id, x.hash) for x in records if x.id and x.hash})
    retired = _retired(records)
    new: list[FoundFact] = []
    renamed: dict[str | None, str] = {}
    brought: dict[_Key, Fact] = {}
    for found, key in zip(fit, keys, strict=True):
        # Twins within a backup were two entries, and stay two.
        twin = there.get(key) or untitled.get(key[1]) or (None if found.filed else brought.get(key))
        if (
            not (twin or found.filed)
            and retired
            and fact_hash(found.fact.topic, found.fact.content) in retired
        ):
            placements.append(left_out(found.source, "skipped", t("transfer.retired")))
            continue
        fact = twin or found.fact._replace(id=ids.give(found))
        renamed.setdefault(found.fact.id, fact.handle)
        if twin:
            placements.append(_placement(draft, found, "deduped", twin))
        else:
            brought[key] = fact
            new.append(found._replace(fact=fact))
    return placements + _add(draft, [_disputing(found, renamed, rivals) for found in new], budget)


def _admitted(draft: Draft, found: FoundFact, day: str) -> FoundFact | Placement:
    """The fact as it would be stored, or why it cannot be."""
    fact = found.fact
    try:
        fact = fact._replace(
            content=one_line(fact.content, "fact") or "",
            topic=one_line(fact.topic),
            at=fact.at if found.filed else fact.at or day,
            section=one_line(fact.section) or (None if found.filed else t("files.unsorted")),
            area=one_line(fact.area) if draft.folder.project else None,
            extra=one_line(fact.extra) or "",
            start=0,
            end=0,
            prefix="- ",
        )
        names = one_line(" ".join(filter(None, (fact.id, fact.was_id, *fact.conflict_with))), "fact")
    except InputError as error:
        return left_out(found.source, "rejected", str(error))
    texts = (fact.content, fact.topic, fact.section, fact.area, fact.extra, names)
    if fault := rejection_reason(fact.content, texts, draft.settings.sensitive_scan):
        return left_out(found.source, "skipped" if fault == "blank" else "rejected", t(f"transfer.{fault}"))
    if found.filed and fact_in(format_fact(fact))._replace(section=fact.section, end=0) != fact:
        return left_out(found.source, "rejected", t("transfer.bad_entry"))
    return found._replace(fact=fact)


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


def _key(fact: Fact) -> _Key:
    return topic_key(fact.topic), fact_key(fact.content)


def _rivals(draft: Draft, incoming: set[_Key]) -> dict[str, list[str]]:
    """By topic, the ids of the facts in use that the input does not have in use too."""
    found: dict[str, list[str]] = {}
    for fact in draft.memory.facts:
        if fact.id and fact.topic and not fact.pending and (key := _key(fact)) not in incoming:
            found.setdefault(key[0], []).append(fact.id)
    return found


def _disputing(found: FoundFact, renamed: dict[str | None, str], rivals: dict[str, list[str]]) -> FoundFact:
    """A heading gathers facts, so those are appended. An entry's own topic names one, so it can conflict."""
    fact = found.fact
    others = [renamed[name] for name in fact.conflict_with if name in renamed]
    contested = (
        rivals.get(topic_key(fact.topic), [])[:_MOST_RIVALS] if found.filed and not found.archived else []
    )
    others = list(dict.fromkeys(others + contested))
    return found._replace(
        fact=fact._replace(pending=fact.pending or bool(contested), conflict_with=tuple(others))
    )


class _Ids:
    """An entry of ours keeps its id, or its lack of one, unless that id was ever another fact's here."""

    def __init__(
        self, draft: Draft, found_facts: Sequence[FoundFact], journaled: Collection[tuple[str, str]]
    ) -> None:
        self._draft, self._journaled, self._used_up_to = draft, journaled, draft.top
        self._taken = Counter(fact.id for fact in (*draft.memory.facts, *draft.archive.facts))
        draft.top = max((draft.top, *({id_number(found.fact.id) for found in found_facts} - {NO_NUMBER})))

    def give(self, found: FoundFact) -> str | None:
        fact = found.fact
        if not (found.filed and fact.id):
            return None if found.filed else self._draft.new_id()
        is_free = id_number(fact.id) > self._used_up_to
        is_own = is_free or (fact.id, fact_hash(fact.topic, fact.content)) in self._journaled
        self._taken[fact.id] += 1
        return fact.id if is_own and self._taken[fact.id] == 1 else self._draft.new_id()


def _add(draft: Draft, found_facts: Sequence[FoundFact], budget: int) -> list[Placement]:
    start = new_document(draft.folder.scope)
    if any(found.filed for found in found_facts):  # a backup brings its own sections, in its own language
        start = Document(start.text.partition("\n## ")[0])
    memory = Batch(draft.memory if draft.memory.text else start)
    archive = Batch(draft.archive if draft.archive.text else new_document("archive"))
    placements = []
    for found in found_facts:
        fact = found.fact._replace(section=memory.spelling(found.fact.section))
        if found.archived or memory.size + memory.cost(fact) > budget:
            fact = found.fact._replace(section=archive.spelling(found.fact.section))
            archive.add(fact)
            draft.log("archive", fact, mode="import")
            reason = None if found.archived else t("transfer.over_budget")
            placements.append(_placement(draft, found, "archived", fact)._replace(reason=reason))
        else:
            memory.add(fact)
            fields = {"with": ",".join(fact.conflict_with) or None, "mode": "import"}
            draft.log("conflict" if fact.pending else "save", fact, **fields)
            placements.append(_placement(draft, found, "conflicted" if fact.pending else "created", fact))
    actions = {placement.action for placement in placements}
    if "archived" in actions:
        draft.archive = archive.result()
    if actions - {"archived"}:
        draft.memory = memory.result()
    return placements


def _placement(draft: Draft, found: FoundFact, action: Action, fact: Fact) -> Placement:
    return Placement(
        *found.source[:2], action, draft.folder.scope, fact.handle, fact.topic, found.fact.content
    )
