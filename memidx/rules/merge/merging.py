"""Two branches' versions of a memory file, merged entry by entry so that nothing is lost."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import NamedTuple

from memidx.errors import WriteError
from memidx.rules.document import BOM, Document
from memidx.rules.folding import fact_hash, fact_key, topic_key
from memidx.rules.item import Item, format_item
from memidx.rules.merge.interleaving import Token, interleave
from memidx.texts import t

_Key = Callable[[Item], Hashable]

_WORDS = ("content", "topic", "at")
_DETAILS = ("section", "prefix", "area", "pending", "conflict_with", "obsolete", "extra")


class Merged(NamedTuple):
    document: Document
    notes: list[str]  # what a person should know


@dataclass(eq=False)
class _Entry:
    """One entry as each of the three files has it, and what becomes of it."""

    base: Item | None = None
    ours: Item | None = None
    theirs: Item | None = None
    outcome: Item | None = None


def merge(
    base: Document,
    ours: Document,
    theirs: Document,
    new_id: Callable[[], str],
    archive: bool = False,
    is_forgotten: Callable[[Item], bool] = lambda _: False,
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
    entries = [_Entry(item, our_kept.get(item), their_kept.get(item)) for item in base.items]
    in_both = _pairs(our_new, their_new, [(_identity, _identity)])
    entries += [_Entry(None, item, in_both.get(item)) for item in our_new]
    paired = set(in_both.values())
    return entries + [_Entry(theirs=item) for item in their_new if item not in paired]


def _identity(item: Item) -> Hashable:
    return item.id, item.topic, item.content


def _id_and_content(item: Item) -> Hashable:
    return item.id and (item.id, item.content)


def _id_and_topic(item: Item) -> Hashable:
    return item.id and (item.id, topic_key(item.topic))


def _id_and_date(item: Item) -> Hashable:
    return item.id and (item.id, item.at)


def _descendants(base: Document, side: Document) -> tuple[dict[Item, Item], list[Item]]:
    """What each entry of the base became on a side, and the side's new entries."""
    old_ids = {item.id for item in base.items}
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
    kept = _pairs(base.items, side.items, tests)
    paired = set(kept.values())
    return kept, [item for item in side.items if item not in paired]


def _pairs(left: list[Item], right: list[Item], tests: list[tuple[_Key, _Key]]) -> dict[Item, Item]:
    """Pairs entries whose keys are equal and not false, by the first test that does."""
    pairs: dict[Item, Item] = {}
    for left_key, right_key in tests:
        paired = set(pairs.values())
        waiting: dict[Hashable, list[Item]] = {}
        for item in reversed(right):
            if item not in paired and (key := right_key(item)):
                waiting.setdefault(key, []).append(item)
        for item in left:
            if item not in pairs and (same := waiting.get(left_key(item))):
                pairs[item] = same.pop()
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


def _says(item: Item) -> tuple[str | None, str]:
    return item.topic, item.content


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

    def fact(item: Item) -> Hashable:
        return item.topic and (fact_hash(item.topic, item.content), fact_key(item.content), item.pending)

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
        if (item := entry.outcome) and item.id:
            if item.id in taken and not (entry.ours and entry.theirs and entry.ours.id == entry.theirs.id):
                entry.outcome = item._replace(id=new_id(), was_id=item.id)
                notes.append(t("merge.renumbered", was=item.id, id=entry.outcome.id))
            taken.add(item.id)
        if entry.theirs and entry.outcome and entry.theirs.id != entry.outcome.id:
            moved[entry.theirs.id] = entry.outcome.id
    _redirect(entries, moved)


def _redirect(entries: list[_Entry], ids: dict[str | None, str | None]) -> None:
    """Keeps their conflicts pointing at entries whose ids have changed."""
    for entry in entries:
        item, ours = entry.outcome, entry.ours
        if item and item.conflict_with and not (ours and ours.conflict_with == item.conflict_with):
            entry.outcome = item._replace(conflict_with=tuple(ids.get(x) or x for x in item.conflict_with))


def _rival_conclusions(entries: list[_Entry]) -> list[tuple[_Entry, _Entry]]:
    """Pairs of ours and theirs on one topic, each written without knowing of the other."""
    topics: dict[str, tuple[list[_Entry], list[_Entry]]] = {}
    for entry in entries:
        item = entry.outcome
        if item and item.id and not item.pending and (key := topic_key(item.topic)):
            ours, theirs = (bool(x) and _says(x or item) == _says(item) for x in (entry.ours, entry.theirs))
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
        if item := entry.outcome:
            others = tuple(dict.fromkeys(item.conflict_with) | ids)
            entry.outcome = item._replace(pending=True, conflict_with=others)
            notes.append(t("merge.frozen", topic=item.topic or item.id))


def _write(entries: list[_Entry], base: Document, ours: Document, theirs: Document) -> Document:
    order = interleave(
        _tokens(base, {x.base: number for number, x in enumerate(entries)}),
        _tokens(ours, {x.ours: number for number, x in enumerate(entries)}),
        _tokens(theirs, {x.theirs: number for number, x in enumerate(entries)}),
    )
    unplaced = {
        n: (x.outcome, _source(x, x.outcome, ours, theirs)) for n, x in enumerate(entries) if x.outcome
    }
    wanted = Counter(_meaning(item) for item, _ in unplaced.values())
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
    sections: dict[str | None, list[Item | str]] = {}
    for item, source in unplaced.values():
        sections.setdefault(item.section, []).append(source if item.prefix == "- " else item)
    for section, rest in sections.items():
        merged = merged.add(rest, section)
    if merged.unmerged or Counter(map(_meaning, merged.items)) != wanted:
        raise WriteError(t("merge.unsafe"))
    return merged


def _tokens(document: Document, numbers: dict[Item | None, int]) -> list[Token]:
    tokens: list[Token] = [line.rstrip("\r\n") for line in document.lines]
    for item in reversed(document.items):
        tokens[item.start : item.end] = [numbers[item]]
    return tokens


def _source(entry: _Entry, outcome: Item, ours: Document, theirs: Document) -> str:
    """As one side typed it, if that is what it has become."""
    for item, document in ((entry.ours, ours), (entry.theirs, theirs)):
        if item and (_meaning(item), item.prefix) == (_meaning(outcome), outcome.prefix):
            return document.source(item)
    return format_item(outcome)


def _meaning(item: Item) -> Item:
    return item._replace(section=None, start=0, end=0, prefix="", unmerged=False)
