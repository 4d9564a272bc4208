"""The part of a long text that best shows why it was found."""

import re
from collections.abc import Sequence

from memidx.index.search.terms import Term, terms_of

WIDTH = 320
# A sentence, a line, or as much of one as is worth showing; a long one breaks between words if it can.
_PASSAGE = r"[^\n]{0,110}?(?:[。！？；\n]|[.!?;](?= )|\Z)|[^\n]{40,110}(?= )|[^\n]{110}"


def held_terms(terms: Sequence[Term], text: str) -> set[int]:
    """Return the indices of those terms that the text holds."""
    text_terms = f" {terms_of(text)} "

    def is_held(term: Term) -> bool:
        if term.is_literal:
            return term.text in text
        if term.family and f" {term.family}" in text_terms:
            return True
        return any(f" {stem} " in text_terms for stem in (term.text, *term.synonyms))

    return {index for index, term in enumerate(terms) if is_held(term)}


def snippet(text: str, terms: Sequence[Term], worth: Sequence[float]) -> str:
    """Return the part of the text whose terms are worth most, as one line of about WIDTH characters at most.

    `worth` has a number for each of the terms.
    """
    if len(text) <= WIDTH:
        return " ".join(text.split())
    passages = re.findall(_PASSAGE, text)
    held = [held_terms(terms, passage) for passage in passages]

    def end_from(start: int) -> int:
        """Return the index of the first passage that no longer fits."""
        size = 0
        for end in range(start, len(passages)):
            size += len(passages[end])
            if size > WIDTH:
                return end
        return len(passages)

    def worth_from(start: int) -> float:
        return sum(worth[index] for index in sorted(set().union(*held[start : end_from(start)])))

    start = max((at for at, found in enumerate(held) if found), key=worth_from, default=0)
    end = end_from(start)
    shown = " ".join("".join(passages[start:end]).split())
    return _ellipsis_for(passages[:start]) + shown + _ellipsis_for(passages[end:])


def _ellipsis_for(left_out: Sequence[str]) -> str:
    return "…" if any(passage.strip() for passage in left_out) else ""
