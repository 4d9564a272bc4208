"""What an import does about the facts that an earlier one brought."""

import re
from collections.abc import Sequence

from memidx.core.fact import Fact
from memidx.core.journal.records import Record
from memidx.core.text import fact_hash
from memidx.features.transfer.pieces import FoundFact
from memidx.store.draft import Draft
from memidx.texts import t


def retired_hashes(records: Sequence[Record]) -> set[str]:
    """Return the hashes of facts that an import brought, and that someone then reworded or deleted."""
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


def was_retired(found: FoundFact, retired: set[str]) -> bool:
    """Tell whether the fact, in this or in its earlier reading, was reworded or deleted after an import."""
    topic = found.fact.topic
    return fact_hash(topic, found.fact.content) in retired or (
        bool(found.earlier) and all(fact_hash(topic, text) in retired for text in found.earlier)
    )


def switch_off_comments(draft: Draft, found_facts: Sequence[FoundFact]) -> dict[str, Fact]:
    """Mark archived facts that match the input's comments obsolete; delete any that embeds such a comment.

    A fact in use that has such a comment inside it is removed: the import brings its two parts separately.
    """
    comments = {x.fact.content for x in found_facts if x.fact.obsolete and not x.native}
    known, marked = {}, {}
    for fact in draft.archive.facts:
        if fact.content in comments:
            known[fact.content] = fact
            if not fact.obsolete:
                marked[fact] = fact._replace(obsolete=True, overflow=False)
                draft.log(
                    "update", marked[fact], fact, archived=True, mode="import", reason=t("transfer.comment")
                )
    draft.replace(marked, archived=True)
    for archived in (False, True):
        holders = [
            fact
            for fact in draft.document(archived).facts
            if comments.intersection(map(str.strip, re.findall(r"<!--(.*?)(?:-->|$)", _text_to_search(fact))))
        ]
        _remove(draft, holders, archived)
    return known


def remove_earlier_readings(
    draft: Draft, new: Sequence[FoundFact], wanted: Sequence[FoundFact], records: Sequence[Record]
) -> None:
    """Remove the imported facts that `new` ones now state with their context, such as a bare "Don't" item."""
    imported = {record.hash for record in records if record.mode == "import"}
    outdated = {(found.fact.topic, text) for found in new for text in found.earlier}
    outdated -= {(found.fact.topic, found.fact.content) for found in wanted}
    for archived in (False, True):
        same = [x for x in draft.document(archived).facts if (x.topic, x.content) in outdated]
        _remove(draft, [x for x in same if fact_hash(x.topic, x.content) in imported], archived)


def _text_to_search(fact: Fact) -> str:
    """Return the content to search for comments; nothing if the fact is obsolete or quotes one as code."""
    return "" if fact.obsolete or re.search(r"`[^`]*<!--[^`]*-->[^`]*`", fact.content) else fact.content


def _remove(draft: Draft, facts: Sequence[Fact], archived: bool) -> None:
    for fact in facts:
        draft.log(
            "delete", None, fact, archived=archived or None, mode="import", reason=t("transfer.read_anew")
        )
    draft.replace(dict.fromkeys(facts), archived)
