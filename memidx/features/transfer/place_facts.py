"""Placing imported facts in a draft: by the rules of a save, but all at once and with room in the archive."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain

from memidx.core.document import Document, fact_in, new_document
from memidx.core.fact import NO_NUMBER, DedupeKey, Fact, format_fact, free_texts, id_number
from memidx.core.journal.chains import State, record_of
from memidx.core.journal.records import Forgotten, Record
from memidx.core.text import fact_hash, topic_key
from memidx.errors import InputError
from memidx.features.facts.admission import fact_text, one_line, rejection_reason
from memidx.features.transfer.batch import Batch
from memidx.features.transfer.earlier_imports import (
    remove_earlier_readings,
    retired_hashes,
    switch_off_comments,
    was_retired,
)
from memidx.features.transfer.pieces import Action, FoundFact, Placement, left_out
from memidx.features.transfer.priority import Priority, priority_of
from memidx.store.draft import Draft
from memidx.store.forget_markers import read_markers
from memidx.texts import t

_MOST_CONTESTED = 20
_BUDGET_SHARE = 0.75  # what an import may fill, so that the next saves still fit


def place_facts(
    draft: Draft, found_facts: Sequence[FoundFact], budget: int, day: str, records: Sequence[Record]
) -> list[Placement]:
    """Add the new facts, remove those of earlier imports that they replace, and report on each found one.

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
    admitted = _with_files_joined(admitted)
    known_comments = switch_off_comments(draft, admitted)
    keys = [found.fact.dedupe_key for found in admitted]
    stored = {fact.dedupe_key: fact for fact in (*draft.archive.facts, *draft.memory.facts)}
    # Importing a memory file into itself must find its hand-typed entries too, which have no topic.
    untitled = {key.content: fact for key, fact in stored.items() if not key.topic}
    in_use = {found.fact.dedupe_key for found in admitted if _is_in_use(found) and not found.fact.pending}
    contested_ids = _contested_ids(draft, in_use)
    ids = _IdAllocator(draft, admitted, {(x.id, x.hash) for x in records if x.id and x.hash})
    retired = retired_hashes(records)
    forgotten = Forgotten([*records, *read_markers(draft.folder)])
    new: list[FoundFact] = []
    renamed: dict[str | None, str] = {}
    imported_now: dict[DedupeKey, Fact] = {}
    for found, key in zip(admitted, keys, strict=True):
        # Duplicates within a backup were two entries, and stay two.
        duplicate = (
            stored.get(key) or untitled.get(key.content) or (None if found.native else imported_now.get(key))
        )
        if found.fact.obsolete and not found.native:
            duplicate = known_comments.get(found.fact.content) or duplicate
        if retired and not (duplicate or found.native) and was_retired(found, retired):
            placements.append(left_out(found.source, "skipped", t("transfer.retired")))
            continue
        if forgotten and not duplicate and forgotten.covers(record_of(State(found.fact, found.archived))):
            placements.append(left_out(found.source, "skipped", t("transfer.forgotten")))
            continue
        fact = duplicate or found.fact._replace(id=ids.id_for(found))
        renamed.setdefault(found.fact.id, fact.handle)
        if duplicate:
            placements.append(_placement(draft, found, "deduped", duplicate))
        else:
            imported_now[key] = fact
            new.append(found._replace(fact=fact))
    remove_earlier_readings(draft, new, admitted, records)
    return placements + _add_within_budget(
        draft, [_with_conflicts(found, renamed, contested_ids) for found in new], budget
    )


def _admit(draft: Draft, found: FoundFact, day: str) -> FoundFact | Placement:
    """Return the fact as it would be stored, or the report of why it cannot be."""
    fact = found.fact
    is_from_here = draft.folder.project is not None and found.source.project == draft.folder.project
    try:
        fact = fact._replace(
            content=fact_text(fact.content) if found.native else one_line(fact.content, "fact") or "",
            topic=one_line(fact.topic),
            at=fact.at if found.native else fact.at or found.source.day or day,
            section=one_line(fact.section) or (None if found.native else t("files.unsorted")),
            area=one_line(fact.area) if draft.folder.project else None,
            extra=one_line(fact.extra) or "",
            found=fact.found if is_from_here else (),  # another repository's names say nothing of this one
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
    if draft.settings.sensitive_scan and fact.quoted != fact.content:
        return left_out(found.source, "rejected", t("transfer.secret"))
    if (found.native or fact.files) and fact_in(format_fact(fact)).meaning != fact.meaning:
        return left_out(found.source, "rejected", t("transfer.bad_entry"))
    return found._replace(fact=fact)


def _with_files_joined(found_facts: Sequence[FoundFact]) -> list[FoundFact]:
    """Give a rule that several rule files repeat the globs of them all, as it is stored only once."""
    if not any(found.fact.files and not found.native for found in found_facts):
        return list(found_facts)
    globs: dict[DedupeKey, list[tuple[str, ...]]] = {}
    for found in found_facts:
        globs.setdefault(found.fact.dedupe_key, []).append(found.fact.files)
    joined = {
        key: tuple(dict.fromkeys(chain.from_iterable(lists))) if all(lists) else ()
        for key, lists in globs.items()
    }
    return [
        x if x.native else x._replace(fact=x.fact._replace(files=joined[x.fact.dedupe_key]))
        for x in found_facts
    ]


def _is_in_use(found: FoundFact) -> bool:
    return not found.archived or found.fact.is_overflow_in_use


def _contested_ids(draft: Draft, incoming: set[DedupeKey]) -> dict[str, list[str]]:
    """Map each topic to the ids of the facts in use that the input does not have in use too."""
    found: dict[str, list[str]] = {}
    for fact in draft.in_use():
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
        if found.native and _is_in_use(found)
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
    document = draft.memory if draft.memory.text else start
    memory = Batch(document)
    archive = Batch(draft.archive if draft.archive.text else new_document("archive"))
    facts = [x.fact._replace(section=memory.section_title(x.fact.section)) for x in found_facts]
    priorities = {at: priority_of(found) for at, found in enumerate(found_facts) if not found.archived}
    in_use = _those_that_fit(Batch(document), facts, priorities, budget)
    placements = []
    for at, (found, fact) in enumerate(zip(found_facts, facts, strict=True)):
        if at not in in_use:
            fact = found.fact._replace(section=archive.section_title(found.fact.section))
            reason = t("transfer.comment") if fact.obsolete and not found.native else None
            if not found.archived:
                fact = fact._replace(overflow=priorities[at] != Priority.FINISHED)
                reason = t("transfer.over_budget" if fact.overflow else "transfer.finished")
            archive.add(fact)
            draft.log("archive", fact, mode="import")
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


def _those_that_fit(
    trial: Batch, facts: Sequence[Fact], priorities: dict[int, Priority], budget: int
) -> set[int]:
    """Return the indices of the facts that get room: by priority, then the newest, then in file order."""
    newest_first = sorted(priorities, key=lambda at: facts[at].at or "", reverse=True)
    chosen = set()
    is_full = False
    for at in sorted(newest_first, key=priorities.__getitem__):
        room = budget if priorities[at] == Priority.RESTORED else budget * _BUDGET_SHARE
        if trial.size + trial.bytes_for(facts[at]) > room:
            is_full = True
        elif not (is_full and priorities[at] == Priority.FINISHED):
            trial.add(facts[at])
            chosen.add(at)
    return chosen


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
