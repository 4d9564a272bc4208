"""The part of a long text that best shows why it was found."""

import re
from collections.abc import Sequence

from memidx.index.search.terms import Term, terms_of

WIDTH = 320
# A sentence, a line, or as much of one as is worth showing; a long one breaks between words if it can.
_PASSAGE = r"[^\n]{0,110}?(?:[。！？；\n]|[.!?;](?= )|\Z)|[^\n]{40,110}(?= )|[^\n]{110}"


def held_terms(terms: Sequence[Term], text: str) -> set[int]:
    """The indices of those terms that the text holds."""
    own = f" {terms_of(text)} "

    def is_held(term: Term) -> bool:
        if term.is_literal:
            return term.text in text
        return f" {term.family or term.text + ' '}" in own or any(f" {x} " in own for x in term.synonyms)

    return {index for index, term in enumerate(terms) if is_held(term)}


def snippet(text: str, terms: Sequence[Term], worth: Sequence[float]) -> str:
    """One line of about WIDTH characters at most. `worth` says how telling each of the terms is."""
    if len(text) <= WIDTH:
        return " ".join(text.split())
    passages = re.findall(_PASSAGE, text)
    held = [held_terms(terms, passage) for passage in passages]

    def end_from(start: int) -> int:
        end, size = start, 0
        while end < len(passages) and (size := size + len(passages[end])) <= WIDTH:
            end += 1
        return end

    def merit(start: int) -> float:
        return sum(worth[index] for index in sorted(set().union(*held[start : end_from(start)])))

    start = max((at for at, found in enumerate(held) if found), key=merit, default=0)
    end = end_from(start)
    shown = " ".join("".join(passages[start:end]).split())
    return f"{'…' * any(map(str.strip, passages[:start]))}{shown}{'…' * any(map(str.strip, passages[end:]))}"
