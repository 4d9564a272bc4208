"""Two branches' versions of a memory file, merged entry by entry so that nothing is lost."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import NamedTuple

from memidx.core.document import Document
from memidx.core.fact import STORED_FIELDS, Fact, areas_overlap, format_fact
from memidx.core.text import fact_key, fold, topic_key, with_bom_of
from memidx.errors import WriteError
from memidx.features.merge.lines import Token, interleave
from memidx.texts import t

_Key = Callable[[Fact], Hashable]

# Each of these groups is taken from one side as a whole. Every other field is merged on its own.
_WORDING_FIELDS = ("content", "topic", "at")
_ID_FIELDS = ("id", "was_id")
_OTHER_FIELDS = tuple(name for name in (*STORED_FIELDS, "prefix") if name not in _WORDING_FIELDS + _ID_FIELDS)


class Merged(NamedTuple):
    """The result of a merge."""

    document: Document
    notes: list[str]  # what a person should know


@dataclass(eq=False)
class _Entry:
    """One entry as each of the three files has it, and what becomes of it."""

    base: Fact | None = None
    ours: Fact | None = None
    theirs: Fact | None = None
    outcome: Fact | None = None

    def is_in_use(self, archive: bool) -> bool:
        """Tell whether the outcome can contradict another, in an `archive` or in MEMORY.md."""
        return self.outcome is not None and (not archive or self.outcome.is_overflow_in_use)


def merge(
    base: Document,
    ours: Document,
    theirs: Document,
    new_id: Callable[[], str],
    archive: bool = False,
    is_forgotten: Callable[[Fact], bool] = lambda _: False,
) -> Merged:
    """Merge two versions of a file. Where they clash, ours keeps its id and stays in use.

    In an `archive`, only overflow is frozen. Raises WriteError if the result would not read back.
    """
    entries = _match_entries(base, ours, theirs)
    notes: list[str] = []
    contradictions = []
    for entry in entries.copy():
        if split := _decide_outcome(entry, notes):
            entries.append(split)
            contradictions.append((entry, split))
        words = entry.outcome and entry.outcome.content
        if any(x and x.content == words and is_forgotten(x) for x in (entry.outcome, entry.base)):
            entry.outcome = None
    _reopen_crossed_resolutions(entries)
    _drop_duplicates(entries)
    _renumber_clashing_ids(entries, new_id, notes)
    contradictions += _find_contradictions([x for x in entries if x.is_in_use(archive)])
    _freeze_theirs([pair for pair in contradictions if all(x.is_in_use(archive) for x in pair)], notes)
    return Merged(_merged_document(entries, base, ours, theirs), notes)


def _match_entries(base: Document, ours: Document, theirs: Document) -> list[_Entry]:
    """Return every entry of the three files, with its versions matched up."""
    (our_kept, our_new), (their_kept, their_new) = (
        _match_with_base(base, ours),
        _match_with_base(base, theirs),
    )
    entries = [_Entry(fact, our_kept.get(fact), their_kept.get(fact)) for fact in base.facts]
    in_both = _pair_by_keys(our_new, their_new, [(_identity, _identity)])
    entries += [_Entry(None, fact, in_both.get(fact)) for fact in our_new]
    paired = set(in_both.values())
    return entries + [_Entry(theirs=fact) for fact in their_new if fact not in paired]


def _identity(fact: Fact) -> Hashable:
    return fact.identity


def _id_and_content(fact: Fact) -> Hashable:
    return fact.id and (fact.id, fact.content)


def _id_and_topic(fact: Fact) -> Hashable:
    return fact.id and (fact.id, topic_key(fact.topic))


def _id_and_date(fact: Fact) -> Hashable:
    return fact.id and (fact.id, fact.at)


def _match_with_base(base: Document, side: Document) -> tuple[dict[Fact, Fact], list[Fact]]:
    """Return what each entry of the base became on a side, and the side's new entries."""
    old_ids = {fact.id for fact in base.facts}
    tests: list[tuple[_Key, _Key]] = [
        (_identity, _identity),
        (_id_and_content, _id_and_content),
        # Renumbered by an earlier merge, so that its old id is another entry's by now.
        (lambda x: x.id and (x.topic, x.content), lambda x: x.was_id and (x.topic, x.content)),
        (lambda x: not x.id and x.content, lambda x: x.content),
        (_id_and_topic, _id_and_topic),
        (_id_and_topic, lambda x: x.id not in old_ids and (x.was_id, topic_key(x.topic))),
        (_id_and_date, _id_and_date),
    ]
    kept = _pair_by_keys(base.facts, side.facts, tests)
    paired = set(kept.values())
    return kept, [fact for fact in side.facts if fact not in paired]


def _pair_by_keys(left: list[Fact], right: list[Fact], tests: list[tuple[_Key, _Key]]) -> dict[Fact, Fact]:
    """Pair entries whose keys are equal and not false, trying each (left, right) key function in turn."""
    pairs: dict[Fact, Fact] = {}
    for left_key, right_key in tests:
        paired = set(pairs.values())
        waiting: dict[Hashable, list[Fact]] = {}
        for fact in reversed(right):
            if fact not in paired and (key := right_key(fact)):
                waiting.setdefault(key, []).append(fact)
        for fact in left:
            if fact not in pairs and (same := waiting.get(left_key(fact))):
                pairs[fact] = same.pop()
    return pairs


def _decide_outcome(entry: _Entry, notes: list[str]) -> _Entry | None:
    """Set the entry's outcome. If each side reworded it, split theirs off and return it."""
    base, ours, theirs = entry.base, entry.ours, entry.theirs
    if not (base and ours and theirs):
        entry.outcome = left = ours or theirs
        if base and left and _wording(left) == _wording(base) and left.pending >= base.pending:
            entry.outcome = None
        elif base and left:
            notes.append(t("merge.kept_edit", id=left.handle))
        return None
    if len({_wording(base), _wording(ours), _wording(theirs)}) == 3:
        entry.outcome, entry.theirs = ours, None
        return _Entry(theirs=theirs, outcome=theirs)
    from_theirs = [name for name in _OTHER_FIELDS if getattr(ours, name) == getattr(base, name)]
    if _wording(ours) == _wording(base) and (_wording(theirs), theirs.at) != (_wording(base), base.at):
        from_theirs += _WORDING_FIELDS
    if ours.id == base.id != theirs.id:
        from_theirs += _ID_FIELDS
    entry.outcome = ours._replace(**{name: getattr(theirs, name) for name in from_theirs})
    return None


def _wording(fact: Fact) -> tuple[str | None, str]:
    return fact.topic, fact.content


def _reopen_crossed_resolutions(entries: list[_Entry]) -> None:
    """Open a conflict again if one side settled it by keeping A and the other by keeping B."""
    gone = {x.base.id: x for x in entries if x.base and not x.outcome}
    for entry in entries:
        if entry.base and entry.base.pending and entry.outcome and not (entry.ours and entry.theirs):
            for other in (gone[name] for name in entry.base.conflict_with if name in gone):
                if kept := (other.theirs if entry.ours else other.ours):
                    other.outcome = kept
                    entry.outcome = entry.outcome._replace(
                        pending=True, conflict_with=entry.base.conflict_with
                    )


def _drop_duplicates(entries: list[_Entry]) -> None:
    """Drop their copy of a fact that both sides saved."""

    def duplicate_key(fact: Fact) -> Hashable:
        # Stricter than a save: the two must also have one hash in the journal, which is of folded text.
        return fact.topic and (fact.dedupe_key, fold(fact.content), fact.pending, topic_key(fact.area))

    ours = {duplicate_key(x.outcome): x.outcome for x in entries if x.outcome and not (x.base or x.theirs)}
    joined = {}
    for entry in entries:
        new = entry.outcome
        if new and not (entry.base or entry.ours) and (key := duplicate_key(new)) and key in ours:
            joined[new.id], entry.outcome = ours[key].id, None
    _redirect_conflicts(entries, joined)


def _renumber_clashing_ids(entries: list[_Entry], new_id: Callable[[], str], notes: list[str]) -> None:
    """Give a new id to each entry whose id the other side used too. Our entries keep their ids."""
    taken: set[str] = set()
    moved: dict[str | None, str | None] = {}
    for entry in sorted(entries, key=lambda x: not (x.ours and x.outcome and x.ours.id == x.outcome.id)):
        if (fact := entry.outcome) and fact.id:
            if fact.id in taken and not (entry.ours and entry.theirs and entry.ours.id == entry.theirs.id):
                entry.outcome = fact._replace(id=new_id(), was_id=fact.id)
                notes.append(t("merge.renumbered", was=fact.id, id=entry.outcome.id))
            taken.add(fact.id)
        if entry.theirs and entry.outcome and entry.theirs.id != entry.outcome.id:
            moved[entry.theirs.id] = entry.outcome.id
    _redirect_conflicts(entries, moved)


def _redirect_conflicts(entries: list[_Entry], ids: dict[str | None, str | None]) -> None:
    """Keep their conflicts pointing at entries whose ids have changed."""
    for entry in entries:
        fact, ours = entry.outcome, entry.ours
        if fact and fact.conflict_with and not (ours and ours.conflict_with == fact.conflict_with):
            entry.outcome = fact._replace(conflict_with=tuple(ids.get(x) or x for x in fact.conflict_with))


def _find_contradictions(entries: list[_Entry]) -> list[tuple[_Entry, _Entry]]:
    """Return pairs of ours and theirs on one topic, each written without knowing of the other."""
    topics: dict[str, tuple[list[_Entry], list[_Entry]]] = {}
    for entry in entries:
        fact = entry.outcome
        if fact and fact.id and not fact.pending and (key := topic_key(fact.topic)):
            in_ours = entry.ours is not None and _wording(entry.ours) == _wording(fact)
            in_theirs = entry.theirs is not None and _wording(entry.theirs) == _wording(fact)
            if in_ours != in_theirs:
                only_ours, only_theirs = topics.setdefault(key, ([], []))
                (only_ours if in_ours else only_theirs).append(entry)
    return [
        (mine, other)
        for ours, theirs in topics.values()
        for other in theirs
        for mine in ours
        if _contradict(mine, other)
    ]


def _contradict(ours: _Entry, theirs: _Entry) -> bool:
    """Tell whether two entries on one topic disagree. Rewording one that both sides have does not count."""
    assert ours.outcome and theirs.outcome
    shared = (ours.base and ours.theirs) or (theirs.base and theirs.ours)
    if shared or not areas_overlap(ours.outcome, theirs.outcome):
        return False
    return fact_key(ours.outcome.content) != fact_key(theirs.outcome.content)


def _freeze_theirs(contradictions: list[tuple[_Entry, _Entry]], notes: list[str]) -> None:
    """Mark their entry of each pair as pending, in conflict with ours."""
    against: dict[_Entry, dict[str, None]] = {}
    for ours, theirs in contradictions:
        if ours.outcome and ours.outcome.id:
            against.setdefault(theirs, {})[ours.outcome.id] = None
    for entry, ids in against.items():
        if fact := entry.outcome:
            others = tuple(dict.fromkeys(fact.conflict_with) | ids)
            entry.outcome = fact._replace(pending=True, conflict_with=others)
            notes.append(t("merge.frozen", topic=fact.topic or fact.id))


def _merged_document(entries: list[_Entry], base: Document, ours: Document, theirs: Document) -> Document:
    """Write the outcomes among the merged lines of the files. Raises WriteError if they do not read back."""
    order = interleave(
        _tokens(base, {x.base: number for number, x in enumerate(entries)}),
        _tokens(ours, {x.ours: number for number, x in enumerate(entries)}),
        _tokens(theirs, {x.theirs: number for number, x in enumerate(entries)}),
    )
    unplaced = {
        n: (x.outcome, _source_text(x, x.outcome, ours, theirs)) for n, x in enumerate(entries) if x.outcome
    }
    wanted = Counter(fact.meaning for fact, _ in unplaced.values())
    headings = {token for token in order if isinstance(token, str) and token.startswith("## ")}
    lines, heading = [], None
    for token in order:
        if isinstance(token, str):
            lines.append(token)
            heading = token if token in headings else heading
        elif token in unplaced:
            fact, source = unplaced[token]
            own_heading = f"## {fact.section}"
            if own_heading == heading or own_heading not in headings:
                del unplaced[token]
                lines += source.replace("\r\n", "\n").split("\n")
    newline = "\r\n" if "\r\n" in (ours.text or theirs.text) else "\n"
    merged = Document(with_bom_of(ours.text, "".join(line + newline for line in lines)))
    sections: dict[str | None, list[Fact | str]] = {}
    for fact, source in unplaced.values():
        sections.setdefault(fact.section, []).append(source if fact.prefix == "- " else fact)
    for section, rest in sections.items():
        merged = merged.add(rest, section)
    if merged.unmerged or Counter(fact.meaning for fact in merged.facts) != wanted:
        raise WriteError(t("merge.unsafe"))
    return merged


def _tokens(document: Document, numbers: dict[Fact | None, int]) -> list[Token]:
    """Return the file's lines, with each entry's lines replaced by its number."""
    tokens: list[Token] = [line.rstrip("\r\n") for line in document.lines]
    for fact in reversed(document.facts):
        tokens[fact.start : fact.end] = [numbers[fact]]
    return tokens


def _source_text(entry: _Entry, outcome: Fact, ours: Document, theirs: Document) -> str:
    """Return the outcome's text: as one side typed it if that still fits, or else newly formatted."""
    for fact, document in ((entry.ours, ours), (entry.theirs, theirs)):
        if fact and (fact.meaning, fact.prefix) == (outcome.meaning, outcome.prefix):
            return document.source(fact)
    return format_fact(outcome)
