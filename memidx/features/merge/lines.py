"""A three-way merge of a file's lines that never stops at a conflict: what either side added is kept."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from memidx.core.markdown import fenced_lines

Token = str | int  # a line without its end, or the number of an entry


class _Heading(NamedTuple):
    text: str
    occurrence: int  # counts the headings with this text, from 1


def interleave(base: Sequence[Token], ours: Sequence[Token], theirs: Sequence[Token]) -> list[Token]:
    """Return the base with both sides' removals and additions applied. At one position, ours come first."""
    (our_gone, our_new), (their_gone, their_new) = _edits(base, ours), _edits(base, theirs)
    merged: list[Token] = []
    for position in range(len(base) + 1):
        merged += _merge_additions(our_new.get(position, []), their_new.get(position, []))
        if position < len(base) and position not in our_gone and position not in their_gone:
            merged.append(base[position])
    return merged


def _edits(base: Sequence[Token], side: Sequence[Token]) -> tuple[set[int], dict[int, list[Token]]]:
    """Return the positions that a side removed, and what it put before each position."""
    gone: set[int] = set()
    new: dict[int, list[Token]] = {}
    low = side_low = 0
    for high, side_high in [*_anchors(base, side), (len(base), len(side))]:
        matcher = SequenceMatcher(lambda token: token == "", base[low:high], side[side_low:side_high])
        for tag, start, end, side_start, side_end in matcher.get_opcodes():
            if tag != "equal":
                gone.update(range(low + start, low + end))
                new[low + start] = list(side[side_low + side_start : side_low + side_end])
        low, side_low = high + 1, side_high + 1
    return gone, new


def _anchors(base: Sequence[Token], side: Sequence[Token]) -> list[tuple[int, int]]:
    """Return the (base, side) positions of the entries and unique lines that kept their order.

    Only the stretches between them are compared, since comparing whole files is quadratic.
    """
    in_base, in_side = Counter(base), Counter(side)
    places = {token: index for index, token in enumerate(side)}
    pairs = [(index, places[x]) for index, x in enumerate(base) if x != "" and in_base[x] == in_side[x] == 1]
    # The longest run that rises on both sides, by patience sorting.
    tops: list[tuple[int, int]] = []
    before: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in pairs:
        pile = bisect_left(tops, pair[1], key=lambda top: top[1])
        before[pair] = tops[pile - 1] if pile else None
        tops[pile : pile + 1] = [pair]
    run = tops[-1:]
    while run and (previous := before[run[-1]]):
        run.append(previous)
    return run[::-1]


def _merge_additions(ours: list[Token], theirs: list[Token]) -> list[Token]:
    """Merge what the two sides added at one position. A section that both began is written once."""
    if not ours or not theirs or ours == theirs:
        return ours or theirs
    sections = _split_at_headings(ours)
    for heading, body in _split_at_headings(theirs).items():
        sections[heading] = _merge_section_bodies(sections.get(heading, []), body)
    merged: list[Token] = []
    for heading, body in sections.items():
        if heading:
            if merged and merged[-1] != "":
                merged.append("")
            merged.append(heading.text)
        merged += body
    return merged


def _split_at_headings(tokens: list[Token]) -> dict[_Heading | None, list[Token]]:
    """Map each heading to what stands under it, and None to what comes before the first."""
    body: list[Token] = []
    sections: dict[_Heading | None, list[Token]] = {None: body}
    seen: dict[str, int] = {}
    code = fenced_lines([str(token) for token in tokens])
    for number, token in enumerate(tokens):
        if isinstance(token, str) and token.startswith(("# ", "## ")) and number not in code:
            seen[token] = seen.get(token, 0) + 1
            body = sections[_Heading(token, seen[token])] = []
        else:
            body.append(token)
    return sections


def _merge_section_bodies(ours: list[Token], theirs: list[Token]) -> list[Token]:
    """Return ours, followed by those entries and whole passages of theirs that are new."""
    if not _without_outer_blanks(ours):
        return theirs if _without_outer_blanks(theirs) else ours or theirs
    start = next(index for index, token in enumerate(ours) if token != "")
    merged = ours[: start + len(_without_outer_blanks(ours))]
    blanks_after, known = ours[len(merged) :], set(_passages(ours))
    for passage in _passages(theirs):
        if passage not in known:
            two_entries = isinstance(merged[-1], int) and isinstance(passage[0], int)
            if not two_entries:
                merged.append("")
            merged += passage
    if not blanks_after and (theirs[-1:] == [""] or isinstance(merged[-1], str)):
        blanks_after = [""]
    return merged + blanks_after


def _passages(tokens: list[Token]) -> list[tuple[Token, ...]]:
    """Split the tokens into single entries and the runs of text between them."""
    found: list[tuple[Token, ...]] = []
    for is_entry, run in groupby(tokens, lambda token: isinstance(token, int)):
        lines = _without_outer_blanks(list(run))
        found += [(token,) for token in lines] if is_entry else [tuple(lines)]
    return list(filter(None, found))


def _without_outer_blanks(tokens: list[Token]) -> list[Token]:
    filled = [index for index, token in enumerate(tokens) if token != ""]
    return tokens[filled[0] : filled[-1] + 1] if filled else []
