"""Placing imported facts in a draft: by the rules of a save, but all at once and with room in the archive."""

from collections import Counter
from collections.abc import Collection, Sequence

from memidx.core.document import Document, fact_in, new_document
from memidx.core.fact import NO_NUMBER, DedupeKey, Fact, format_fact, free_texts, id_number
from memidx.core.journal.records import Record
from memidx.core.text import fact_hash, topic_key
from memidx.errors import InputError
from memidx.features.facts.admission import one_line, rejection_reason
from memidx.features.transfer.batch import Batch
from memidx.features.transfer.pieces import Action, FoundFact, Placement, left_out
from memidx.store.draft import Draft
from memidx.texts import t

_MOST_CONTESTED = 20


def place_facts(
    draft: Draft, found_facts: Sequence[FoundFact], budget: int, day: str, records: Sequence[Record]
) -> list[Placement]:
    """Add the new facts to the draft, and report what became of each found one.

    `records` are the journal's, and `day` dates the facts that have no date. Raises WriteError.
    """
    placements: list[Placement] = []
    admitted: list[FoundFact] = []
    for found in found_facts:
        outcome = _admit(draft, found, day)
        if isinstance(outcome, FoundFact):
            admitted.append(outcome)
        else:
            placements.append(outcome)
    keys = [found.fact.dedupe_key for found in admitted]
    stored = {fact.dedupe_key: fact for fact in (*draft.archive.facts, *draft.memory.facts)}
    # Importing a memory file into itself must find its hand-typed entries too, which have no topic.
    untitled = {key.content: fact for key, fact in stored.items() if not key.topic}
    in_use = {
        key for found, key in zip(admitted, keys, strict=True) if not (found.fact.pending or found.archived)
    }
    contested_ids = _contested_ids(draft, in_use)
    ids = _IdAllocator(draft, admitted, {(x.id, x.hash) for x in records if x.id and x.hash})
    retired = _retired_hashes(records)
    new: list[FoundFact] = []
    renamed: dict[str | None, str] = {}
    imported_now: dict[DedupeKey, Fact] = {}
    for found, key in zip(admitted, keys, strict=True):
        # Duplicates within a backup were two entries, and stay two.
        duplicate = (
            stored.get(key) or untitled.get(key.content) or (None if found.native else imported_now.get(key))
        )
        if (
            not (duplicate or found.native)
            and retired
            and fact_hash(found.fact.topic, found.fact.content) in retired
        ):
            placements.append(left_out(found.source, "skipped", t("transfer.retired")))
            continue
        fact = duplicate or found.fact._replace(id=ids.id_for(found))
        renamed.setdefault(found.fact.id, fact.handle)
        if duplicate:
            placements.append(_placement(draft, found, "deduped", duplicate))
        else:
            imported_now[key] = fact
            new.append(found._replace(fact=fact))
    return placements + _add_within_budget(
        draft, [_with_conflicts(found, renamed, contested_ids) for found in new], budget
    )


def _admit(draft: Draft, found: FoundFact, day: str) -> FoundFact | Placement:
    """Return the fact as it would be stored, or the report of why it cannot be."""
    fact = found.fact
    try:
        fact = fact._replace(
            content=one_line(fact.content, "fact") or "",
            topic=one_line(fact.topic),
            at=fact.at if found.native else fact.at or day,
            section=one_line(fact.section) or (None if found.native else t("files.unsorted")),
            area=one_line(fact.area) if draft.folder.project else None,
            extra=one_line(fact.extra) or "",
            start=0,
            end=0,
            prefix="- ",
        )
        names = one_line(" ".join(filter(None, (fact.id, fact.was_id, *fact.conflict_with))), "fact")
    except InputError as error:
        return left_out(found.source, "rejected", str(error))
    texts = (*free_texts(fact), fact.section, names)
    if fault := rejection_reason(fact.content, texts, draft.settings.sensitive_scan):
        return left_out(found.source, "skipped" if fault == "blank" else "rejected", t(f"transfer.{fault}"))
    if found.native and fact_in(format_fact(fact)).meaning != fact.meaning:
        return left_out(found.source, "rejected", t("transfer.bad_entry"))
    return found._replace(fact=fact)


def _retired_hashes(records: Sequence[Record]) -> set[str]:
    """Return the hashes of facts that an import brought, and that were then reworded or deleted."""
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


def _contested_ids(draft: Draft, incoming: set[DedupeKey]) -> dict[str, list[str]]:
    """Map each topic to the ids of the facts in use that the input does not have in use too."""
    found: dict[str, list[str]] = {}
    for fact in draft.memory.facts:
        if fact.id and fact.topic and not fact.pending and (key := fact.dedupe_key) not in incoming:
            found.setdefault(key.topic, []).append(fact.id)
    return found


def _with_conflicts(
    found: FoundFact, renamed: dict[str | None, str], contested_ids: dict[str, list[str]]
) -> FoundFact:
    """Return the fact with its conflicts pointing at ids of this memory, and pending if it contests one.

    Only a native entry can contest: its topic names one fact, whereas a heading gathers many.
    """
    fact = found.fact
    others = [renamed[name] for name in fact.conflict_with if name in renamed]
    contested = (
        contested_ids.get(topic_key(fact.topic), [])[:_MOST_CONTESTED]
        if found.native and not found.archived
        else []
    )
    others = list(dict.fromkeys(others + contested))
    return found._replace(
        fact=fact._replace(pending=fact.pending or bool(contested), conflict_with=tuple(others))
    )


class _IdAllocator:
    """Gives ids. A native entry keeps its id, or its lack of one, unless that was another fact's here."""

    def __init__(
        self, draft: Draft, found_facts: Sequence[FoundFact], journaled: Collection[tuple[str, str]]
    ) -> None:
        self._draft, self._journaled, self._used_up_to = draft, journaled, draft.top
        self._taken = Counter(fact.id for fact in (*draft.memory.facts, *draft.archive.facts))
        draft.top = max((draft.top, *({id_number(found.fact.id) for found in found_facts} - {NO_NUMBER})))

    def id_for(self, found: FoundFact) -> str | None:
        fact = found.fact
        if not found.native:
            return self._draft.new_id()
        if not fact.id:
            return None
        is_free = id_number(fact.id) > self._used_up_to
        is_own = is_free or (fact.id, fact_hash(fact.topic, fact.content)) in self._journaled
        self._taken[fact.id] += 1
        return fact.id if is_own and self._taken[fact.id] == 1 else self._draft.new_id()


def _add_within_budget(draft: Draft, found_facts: Sequence[FoundFact], budget: int) -> list[Placement]:
    """Add and log the facts, archiving those that do not fit in the budget, and report on each."""
    start = new_document(draft.folder.scope)
    if any(found.native for found in found_facts):  # a backup brings its own sections, in its own language
        start = Document(start.text.partition("\n## ")[0])
    memory = Batch(draft.memory if draft.memory.text else start)
    archive = Batch(draft.archive if draft.archive.text else new_document("archive"))
    placements = []
    for found in found_facts:
        fact = found.fact._replace(section=memory.section_title(found.fact.section))
        if found.archived or memory.size + memory.bytes_for(fact) > budget:
            fact = found.fact._replace(section=archive.section_title(found.fact.section))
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
        draft.archive = archive.to_document()
    if actions - {"archived"}:
        draft.memory = memory.to_document()
    return placements


def _placement(draft: Draft, found: FoundFact, action: Action, fact: Fact) -> Placement:
    return Placement(
        found.source.path,
        found.source.line,
        action,
        draft.folder.scope,
        fact.handle,
        fact.topic,
        found.fact.content,
    )
