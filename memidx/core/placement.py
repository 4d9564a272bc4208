"""Where an entry goes in its file: beside its nearest topic, or back where it stood."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from memidx.core.document import Document, section_line
from memidx.core.fact import Fact, handle_of
from memidx.core.markdown import Heading
from memidx.core.text import topic_key

_NONE = "-"  # recorded for an entry that had no heading above it, or no entry before it
_EMPTY_BULLET = "<!-- -->"


class Placed(NamedTuple):
    """A document with entries added, and those entries as they stand in it."""

    document: Document
    facts: list[Fact]


class _Spot(NamedTuple):
    line: int
    prefix: str = "- "


def family_of(document: Document, fact: Fact) -> list[Fact]:
    """Return the entry, and then all those that are nested under it."""
    family, starts = [fact], {fact.start}
    for later in range(_position(document, fact.start) + 1, len(document.facts)):
        child = document.facts[later]
        if child.parent_line not in starts:
            break
        family.append(child)
        starts.add(child.start)
    return family


def with_place_noted(document: Document, fact: Fact) -> Fact:
    """Return the entry with a note of where it stands, unless its section and topic say that already."""
    path = _headings_above(document, fact.start)
    if path == (fact.section,) and _is_saved(fact):
        return fact
    earlier = [
        x for x in _entries_under(document, path) if x.parents == fact.parents and x.start < fact.start
    ]
    return fact._replace(
        was_under=fact.under,
        was_headings=path,
        was_after=handle_of(None, earlier[-1].content) if earlier else _NONE,
    )


def add_by_topic(document: Document, family: Sequence[Fact], section: str | None) -> Placed:
    """Add an entry, with those nested under it, beside the saved entry whose topic is nearest in order.

    Two branches then seldom add at one place. With no saved entry directly under the section's heading, it
    goes at the end of the text there. Raises WriteError.
    """
    title, key = document.section_named(section), topic_key(family[0].topic)
    spans = _spans_under(document, (title,))
    if not spans:
        added = document.insert(_nested(family, "- "), document.end, heading=section_line(title))
        return Placed(added, added.facts[-len(family) :])
    anchors = _anchors_among(_entries_in(document, spans[0]))
    line = _end_of_text(document, spans[0])
    if key and (earlier := [x for x in anchors if topic_key(x.topic) <= key]):
        line = _end_of_item(document, max(reversed(earlier), key=lambda x: topic_key(x.topic)))
    elif key and anchors:
        line = min(anchors, key=lambda x: topic_key(x.topic)).start
    return _insert(document, family, _Spot(line))


def add_at_old_place(document: Document, family: Sequence[Fact]) -> Placed:
    """Add an entry, with those nested under it, where `with_place_noted` saw it; else by its topic.

    It keeps the words of a parent that is no longer there. Raises WriteError.
    """
    noted, *children = family
    fact = noted._replace(was_headings=(), was_after=None)
    if spot := _old_spot(document, noted):
        placed = _insert(document, [fact._replace(was_under=""), *children], spot)
        if placed.facts[0].parents == noted.was_under:
            return placed
        if not placed.facts[0].parents:
            return _insert(document, [fact, *children], spot)
    return add_by_topic(document, [fact, *children], fact.section)


def _old_spot(document: Document, fact: Fact) -> _Spot | None:
    """Return where an entry with a noted place goes back to, or None if its heading is gone."""
    spans = _spans_under(document, fact.was_headings)
    if not spans:
        return None
    entries = _entries_under(document, fact.was_headings)
    if siblings := [x for x in entries if x.parents == fact.was_under]:
        if fact.was_after == _NONE:
            return _Spot(_empty_bullet_above(document, siblings[0].start), siblings[0].prefix)
        before = next((x for x in siblings if handle_of(None, x.content) == fact.was_after), siblings[-1])
        return _Spot(_end_of_item(document, before), _next_marker(before.prefix))
    if fact.was_under:
        for parent in entries:
            if parent.words_for_children == fact.was_under:
                return _Spot(_end_of_item(document, parent), _indent_under(parent.prefix) + "- ")
    return _Spot(_end_of_text(document, spans[0]))


def _insert(document: Document, family: Sequence[Fact], spot: _Spot) -> Placed:
    """Insert the entries at the spot, in place of an empty bullet that held it. Raises WriteError."""
    held = "".join(document.lines[spot.line : spot.line + 1]).rstrip()
    prefix = held.removesuffix(_EMPTY_BULLET)
    takes_over = prefix != held and prefix.strip() != "" and len(prefix) == len(spot.prefix)
    nested = _nested(family, prefix if takes_over else spot.prefix)
    edited = document.insert(nested, spot.line, replacing=int(takes_over))
    first = _position(document, spot.line)
    return Placed(edited, edited.facts[first : first + len(family)])


def _nested(family: Sequence[Fact], prefix: str) -> list[Fact]:
    """Return the entries, the first with this prefix, and the others nested as they were."""
    prefixes = {family[0].start: prefix}
    for child in family[1:]:
        marker = (child.prefix.replace(">", " ").split() or ["-"])[-1]
        prefixes[child.start] = f"{_indent_under(prefixes[child.parent_line])}{marker} "
    return [fact._replace(prefix=prefixes[fact.start]) for fact in family]


def _indent_under(prefix: str) -> str:
    return re.sub(r"[^>\t]", " ", prefix)


def _next_marker(prefix: str) -> str:
    """Return the prefix of the next item of a list: `3. ` after `2. `, and `- ` after `- `."""
    return re.sub(r"[0-9]+(?=[.)]\s*$)", lambda number: str(int(number[0]) + 1), prefix)


def _is_saved(fact: Fact) -> bool:
    """Tell whether the entry stands as a save left it: dated, with a topic, and at the top level."""
    return bool(fact.id and fact.topic and fact.at) and fact.prefix == "- " and not fact.parents


def _anchors_among(entries: list[Fact]) -> list[Fact]:
    """Return the saved entries that a new one may go beside: not those in the midst of a hand-typed list."""
    amid_typed = {
        fact.start
        for above, fact, below in zip(entries, entries[1:], entries[2:], strict=False)
        if not (above.at or below.at) and above.end == fact.start and fact.end == below.start
    }
    return [fact for fact in entries if _is_saved(fact) and fact.start not in amid_typed]


def _position(document: Document, line: int) -> int:
    """Return how many entries start above the line."""
    return bisect_left(document.facts, line, key=lambda fact: fact.start)


def _entries_in(document: Document, span: range) -> list[Fact]:
    return document.facts[_position(document, span.start) : _position(document, span.stop)]


def _entries_under(document: Document, path: tuple[str, ...]) -> list[Fact]:
    return [fact for span in _spans_under(document, path) for fact in _entries_in(document, span)]


def _spans(document: Document) -> dict[range, tuple[str, ...]]:
    """Map the lines from each heading up to the next to their headings, from the section's downwards."""
    headings = sorted([*document.headings, *document.subheadings], key=lambda heading: heading.line)
    ends = [*(heading.line for heading in headings), document.end]
    spans: dict[range, tuple[str, ...]] = {range(ends[0]): (_NONE,)}
    open_headings: list[Heading] = []
    for heading, end in zip(headings, ends[1:], strict=True):
        open_headings = [x for x in open_headings if heading.level != 2 and x.level < heading.level]
        open_headings.append(heading)
        path = tuple(x.text or _NONE for x in open_headings)
        # A title or a deeper heading is never taken for a section with the same words.
        spans[range(heading.line, end)] = path if open_headings[0].level == 2 else (_NONE, *path)
    return spans


def _spans_under(document: Document, path: tuple[str, ...]) -> list[range]:
    return [span for span, headings in _spans(document).items() if headings == path]


def _headings_above(document: Document, line: int) -> tuple[str, ...]:
    return next((path for span, path in _spans(document).items() if line in span), (_NONE,))


def _end_of_text(document: Document, span: range) -> int:
    """Return the line after the last one in the span that is not blank."""
    return next((line + 1 for line in reversed(span) if document.lines[line].strip()), span.start)


def _end_of_item(document: Document, fact: Fact) -> int:
    """Return the line after the entry and all that is nested under it, code and paragraphs included."""
    end, indent = family_of(document, fact)[-1].end, _indent_under(fact.prefix).expandtabs(4)
    for number in range(end, document.end):
        line = document.lines[number].expandtabs(4)
        if line.strip() and line.startswith(indent):
            end = number + 1
        elif line.strip():
            break
    return end


def _empty_bullet_above(document: Document, line: int) -> int:
    """Return the line above if it is a bullet that holds a removed entry's place, and else this line."""
    return line - 1 if line and document.lines[line - 1].rstrip().endswith(f" {_EMPTY_BULLET}") else line
