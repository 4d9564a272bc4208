"""Two branches' versions of a memory file, merged entry by entry so that nothing is lost."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import NamedTuple

from memidx.core.document import BOM, Document
from memidx.core.fact import Fact, format_fact
from memidx.core.text import fact_hash, fact_key, topic_key
from memidx.errors import WriteError
from memidx.features.merge.lines import Token, interleave
from memidx.texts import t

_Key = Callable[[Fact], Hashable]

_WORDS = ("content", "topic", "at")
_DETAILS = ("section", "prefix", "area", "pending", "conflict_with", "obsolete", "extra")


class Merged(NamedTuple):
    document: Document
    notes: list[str]  # what a person should know


@dataclass(eq=False)
class _Entry:
    """One entry as each of the three files has it, and what becomes of it."""

    base: Fact | None = None
    ours: Fact | None = None
    theirs: Fact | None = None
    outcome: Fact | None = None


def merge(
    base: Document,
    ours: Document,
    theirs: Document,
    new_id: Callable[[], str],
    archive: bool = False,
    is_forgotten: Callable[[Fact], bool] = lambda _: False,
) -> Merged:
    """Where the sides clash, ours keeps its id and stays in use. Raises WriteError."""
    entries = _line_up(base, ours, theirs)
    notes: list[str] = []
    rivals = []
    for entry in entries.copy():
        if split := _decide(entry, notes):
            entries.append(split)
            rivals.append((entry, split))
        words = entry.outcome and entry.outcome.content
        if any(x and x.content == words and is_forgotten(x) for x in (entry.outcome, entry.base)):
            entry.outcome = None
    _undo_crossed_resolutions(entries)
    _join_twins(entries)
    _renumber(entries, new_id, notes)
    if not archive:
        _freeze([*rivals, *_rival_conclusions(entries)], notes)
    return Merged(_write(entries, base, ours, theirs), notes)


def _line_up(base: Document, ours: Document, theirs: Document) -> list[_Entry]:
    (our_kept, our_new), (their_kept, their_new) = _descendants(base, ours), _descendants(base, theirs)
    entries = [_Entry(fact, our_kept.get(fact), their_kept.get(fact)) for fact in base.facts]
    in_both = _pairs(our_new, their_new, [(_identity, _identity)])
    entries += [_Entry(None, fact, in_both.get(fact)) for fact in our_new]
    paired = set(in_both.values())
    return entries + [_Entry(theirs=fact) for fact in their_new if fact not in paired]


def _identity(fact: Fact) -> Hashable:
    return fact.id, fact.topic, fact.content


def _id_and_content(fact: Fact) -> Hashable:
    return fact.id and (fact.id, fact.content)


def _id_and_topic(fact: Fact) -> Hashable:
    return fact.id and (fact.id, topic_key(fact.topic))


def _id_and_date(fact: Fact) -> Hashable:
    return fact.id and (fact.id, fact.at)


def _descendants(base: Document, side: Document) -> tuple[dict[Fact, Fact], list[Fact]]:
    """What each entry of the base became on a side, and the side's new entries."""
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
    kept = _pairs(base.facts, side.facts, tests)
    paired = set(kept.values())
    return kept, [fact for fact in side.facts if fact not in paired]


def _pairs(left: list[Fact], right: list[Fact], tests: list[tuple[_Key, _Key]]) -> dict[Fact, Fact]:
    """Pairs entries whose keys are equal and not false, by the first test that does."""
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


def _decide(entry: _Entry, notes: list[str]) -> _Entry | None:
    """Sets the outcome. If each side reworded the entry, theirs is split off and returned."""
    base, ours, theirs = entry.base, entry.ours, entry.theirs
    if not (base and ours and theirs):
        entry.outcome = left = ours or theirs
        if base and left and _says(left) == _says(base) and left.pending >= base.pending:
            entry.outcome = None
        elif base and left:
            notes.append(t("merge.kept_edit", id=left.handle))
        return None
    if len({_says(base), _says(ours), _says(theirs)}) == 3:
        entry.outcome, entry.theirs = ours, None
        return _Entry(theirs=theirs, outcome=theirs)
    changed = [name for name in _DETAILS if getattr(ours, name) == getattr(base, name)]
    changed += (
        _WORDS if _says(ours) == _says(base) and (_says(theirs), theirs.at) != (_says(base), base.at) else ()
    )
    changed += ("id", "was_id") if ours.id == base.id != theirs.id else ()
    entry.outcome = ours._replace(**{name: getattr(theirs, name) for name in changed})
    return None


def _says(fact: Fact) -> tuple[str | None, str]:
    return fact.topic, fact.content


def _undo_crossed_resolutions(entries: list[_Entry]) -> None:
    """One side kept A and the other B: the conflict is open again."""
    gone = {x.base.id: x for x in entries if x.base and not x.outcome}
    for entry in entries:
        if entry.base and entry.base.pending and entry.outcome and not (entry.ours and entry.theirs):
            for other in (gone[name] for name in entry.base.conflict_with if name in gone):
                if kept := (other.theirs if entry.ours else other.ours):
                    other.outcome = kept
                    entry.outcome = entry.outcome._replace(
                        pending=True, conflict_with=entry.base.conflict_with
                    )


def _join_twins(entries: list[_Entry]) -> None:
    """A fact that both sides saved is kept once."""

    def fact(fact: Fact) -> Hashable:
        return fact.topic and (fact_hash(fact.topic, fact.content), fact_key(fact.content), fact.pending)

    ours = {fact(x.outcome): x.outcome for x in entries if x.outcome and not (x.base or x.theirs)}
    joined = {}
    for entry in entries:
        new = entry.outcome
        if new and not (entry.base or entry.ours) and (key := fact(new)) and key in ours:
            joined[new.id], entry.outcome = ours[key].id, None
    _redirect(entries, joined)


def _renumber(entries: list[_Entry], new_id: Callable[[], str], notes: list[str]) -> None:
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
    _redirect(entries, moved)


def _redirect(entries: list[_Entry], ids: dict[str | None, str | None]) -> None:
    """Keeps their conflicts pointing at entries whose ids have changed."""
    for entry in entries:
        fact, ours = entry.outcome, entry.ours
        if fact and fact.conflict_with and not (ours and ours.conflict_with == fact.conflict_with):
            entry.outcome = fact._replace(conflict_with=tuple(ids.get(x) or x for x in fact.conflict_with))


def _rival_conclusions(entries: list[_Entry]) -> list[tuple[_Entry, _Entry]]:
    """Pairs of ours and theirs on one topic, each written without knowing of the other."""
    topics: dict[str, tuple[list[_Entry], list[_Entry]]] = {}
    for entry in entries:
        fact = entry.outcome
        if fact and fact.id and not fact.pending and (key := topic_key(fact.topic)):
            ours, theirs = (bool(x) and _says(x or fact) == _says(fact) for x in (entry.ours, entry.theirs))
            if ours != theirs:
                topics.setdefault(key, ([], []))[theirs].append(entry)
    return [
        (mine, other)
        for ours, theirs in topics.values()
        for other in theirs
        for mine in ours
        if _clash(mine, other)
    ]


def _clash(ours: _Entry, theirs: _Entry) -> bool:
    """Rewording a fact that the other side has too, and left alone, contradicts nothing of theirs."""
    assert ours.outcome and theirs.outcome
    shared = (ours.base and ours.theirs) or (theirs.base and theirs.ours)
    return not shared and fact_key(ours.outcome.content) != fact_key(theirs.outcome.content)


def _freeze(rivals: list[tuple[_Entry, _Entry]], notes: list[str]) -> None:
    against: dict[_Entry, dict[str, None]] = {}
    for ours, theirs in rivals:
        if ours.outcome and ours.outcome.id:
            against.setdefault(theirs, {})[ours.outcome.id] = None
    for entry, ids in against.items():
        if fact := entry.outcome:
            others = tuple(dict.fromkeys(fact.conflict_with) | ids)
            entry.outcome = fact._replace(pending=True, conflict_with=others)
            notes.append(t("merge.frozen", topic=fact.topic or fact.id))


def _write(entries: list[_Entry], base: Document, ours: Document, theirs: Document) -> Document:
    order = interleave(
        _tokens(base, {x.base: number for number, x in enumerate(entries)}),
        _tokens(ours, {x.ours: number for number, x in enumerate(entries)}),
        _tokens(theirs, {x.theirs: number for number, x in enumerate(entries)}),
    )
    unplaced = {
        n: (x.outcome, _source(x, x.outcome, ours, theirs)) for n, x in enumerate(entries) if x.outcome
    }
    wanted = Counter(_meaning(fact) for fact, _ in unplaced.values())
    headings = {token for token in order if isinstance(token, str) and token.startswith("## ")}
    lines, heading = [], None
    for token in order:
        if isinstance(token, str):
            lines.append(token)
            heading = token if token in headings else heading
        elif token in unplaced:
            own_heading = f"## {unplaced[token][0].section}"
            if own_heading == heading or own_heading not in headings:
                lines += unplaced.pop(token)[1].replace("\r\n", "\n").split("\n")
    newline = "\r\n" if "\r\n" in (ours.text or theirs.text) else "\n"
    merged = Document(BOM * ours.text.startswith(BOM) + "".join(line + newline for line in lines))
    sections: dict[str | None, list[Fact | str]] = {}
    for fact, source in unplaced.values():
        sections.setdefault(fact.section, []).append(source if fact.prefix == "- " else fact)
    for section, rest in sections.items():
        merged = merged.add(rest, section)
    if merged.unmerged or Counter(map(_meaning, merged.facts)) != wanted:
        raise WriteError(t("merge.unsafe"))
    return merged


def _tokens(document: Document, numbers: dict[Fact | None, int]) -> list[Token]:
    tokens: list[Token] = [line.rstrip("\r\n") for line in document.lines]
    for fact in reversed(document.facts):
        tokens[fact.start : fact.end] = [numbers[fact]]
    return tokens


def _source(entry: _Entry, outcome: Fact, ours: Document, theirs: Document) -> str:
    """As one side typed it, if that is what it has become."""
    for fact, document in ((entry.ours, ours), (entry.theirs, theirs)):
        if fact and (_meaning(fact), fact.prefix) == (_meaning(outcome), outcome.prefix):
            return document.source(fact)
    return format_fact(outcome)


def _meaning(fact: Fact) -> Fact:
    return fact._replace(section=None, start=0, end=0, prefix="", unmerged=False)
