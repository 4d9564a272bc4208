"""The facts that may say the same as another, or the opposite. Whoever is shown them does the judging."""

from contextlib import suppress
from functools import cache, lru_cache
from heapq import nlargest
from typing import NamedTuple

from memidx import limits
from memidx.context import Context
from memidx.core.document import Document, facts_in_use, still_archived
from memidx.core.fact import Fact, areas_overlap, id_number
from memidx.core.masking import MASK, mask_secrets
from memidx.errors import MemidxError
from memidx.features.facts.likeness import Likeness, Terms, terms_in
from memidx.features.facts.lookup import as_presented, listed
from memidx.store.folder import Folder
from memidx.store.rivals import are_on_one_subject
from memidx.texts import t
from memidx.types import Entry

_MOST_NAMED = 3
_MOST_COMPARED = 2000  # of a larger memory the newest, so that a save stays quick
_MOST_EMBEDDED = 8
_SHOWN_CHARS = 300
_NEAR_IN_WORDS = 0.25
_NEAR_IN_MEANING = 0.5
_LIKELY_REPEAT = 0.5


class SimilarPair(NamedTuple):
    """Two facts in use, of one scope, that probably repeat each other."""

    older: Entry
    newer: Entry
    score: float  # up to 1, for the same words


def similar_pairs(folder: Folder, memory: Document, archive: Document) -> list[SimilarPair]:
    """Return the likely repeats among one memory's facts in use, the most alike first."""
    facts = tuple(sorted(filter(_is_current, facts_in_use(memory, archive)), key=_age))
    in_memory = set(memory.facts)
    entry_of = cache(lambda fact: folder.entry(fact, fact not in in_memory))
    pairs = [
        SimilarPair(entry_of(older), entry_of(newer), round(score, 3))
        for older, newer, score in _likely_repeats(facts)
    ]
    return sorted(pairs, key=lambda pair: -pair.score)


@lru_cache(maxsize=4)  # the panel asks at every visit, and mostly nothing has changed
def _likely_repeats(facts: tuple[Fact, ...]) -> list[tuple[Fact, Fact, float]]:
    """Return each two facts that are much alike and could clash, in their order here, and their score."""
    likeness = Likeness(_unmasked_terms(fact.topic, fact.quoted) for fact in facts)
    return [
        (facts[older], facts[newer], score)
        for older, newer, score in likeness.pairs(_LIKELY_REPEAT)
        if areas_overlap(facts[older], facts[newer]) and facts[older].under == facts[newer].under
    ]


def note_on_neighbours(context: Context, folder: Folder, saved: Fact) -> str:
    """Return the lines that name the facts nearest to one that was just saved, or "" if none is near.

    Archived facts count, since they are still recalled. Frozen and obsolete ones do not. Raises ReadError.
    """
    memory, archive = context.home.documents(folder)
    archived = still_archived(memory, archive)
    others = [
        fact
        for fact in (*memory.facts, *archived)
        if _is_current(fact) and fact.id != saved.id and areas_overlap(fact, saved)
    ]
    if saved.pending:  # the reply has named those that it contradicts, and doing nothing leaves it frozen
        others = [fact for fact in others if not (fact.id and are_on_one_subject(fact, saved))]
    if len(others) > _MOST_COMPARED:
        others = nlargest(_MOST_COMPARED, others, key=_age)
    scores = _scores_by_words(others, saved)
    if context.settings.semantic_model:
        with suppress(MemidxError):  # a search tells what is wrong with the model; words still do here
            scores = _scores_with_meaning(context, folder, others, saved, scores)
    best = nlargest(_MOST_NAMED, scores, key=scores.__getitem__)
    nearest = as_presented(context, folder, best, _shortened)
    if not nearest:
        return ""
    advice = "facts.neighbours_model" if context.actor.is_model else "facts.neighbours"
    return t(advice, facts=listed(nearest), scope=folder.scope)


def _scores_by_words(others: list[Fact], saved: Fact) -> dict[Fact, float]:
    """Return the facts that share enough words with the saved one. The words of a secret do not count."""
    likeness, terms = (
        Likeness(terms_in(x.topic, x.content) for x in others),
        terms_in(saved.topic, saved.content),
    )
    near = likeness.like(terms, _NEAR_IN_WORDS)
    best = (others[position] for position in nlargest(2 * _MOST_NAMED, near, key=near.__getitem__))
    scores = {fact: likeness.between(terms, _unmasked_terms(fact.topic, fact.quoted)) for fact in best}
    return {fact: score for fact, score in scores.items() if score >= _NEAR_IN_WORDS}


def _scores_with_meaning(
    context: Context, folder: Folder, others: list[Fact], saved: Fact, by_words: dict[Fact, float]
) -> dict[Fact, float]:
    """Return the facts that are near in words or in meaning, scored by both. Raises MemidxError."""
    # These import numpy, which a save with no model does not need.
    from memidx.features.facts.searching import search
    from memidx.index.search.embedding import load_model

    model, text = load_model(context.settings.semantic_model, context.home.path), _as_sentence(saved)
    if not model.can_read(text):
        return by_words
    found = {
        (hit.id, hit.content)
        for kind in ("fact", "archived")
        for hit in search(context, text[: limits.QUERY_CHARS], folder.scope, kind, _MOST_EMBEDDED)
    }
    vector, scores = model.embed(text), {}
    for fact in others:
        if fact in by_words or (fact.id, fact.content) in found:
            meaning = float(vector @ model.embed(_as_sentence(fact)))
            if fact in by_words or meaning >= _NEAR_IN_MEANING:
                scores[fact] = meaning + by_words.get(fact, 0)
    return scores


def _is_current(fact: Fact) -> bool:
    return not (fact.pending or fact.obsolete)


def _age(fact: Fact) -> tuple[str, int]:
    """Return what sorts facts from the oldest to the newest."""
    return fact.at or "", id_number(fact.id)


@lru_cache(maxsize=4096)
def _unmasked_terms(topic: str | None, content: str) -> Terms:
    return terms_in(topic, _unmasked_part(content))


def _unmasked_part(content: str) -> str:
    """Return the content without its secrets, or being named would confirm a guess at one."""
    return mask_secrets(content).replace(MASK, " ")


def _as_sentence(fact: Fact) -> str:
    words = _unmasked_part(fact.quoted)
    return f"{fact.topic}: {words}" if fact.topic else words


def _shortened(fact: Fact) -> str:
    """Return the entry's text, cut if it is long. It is masked first, or half a secret could show."""
    text = mask_secrets(fact.quoted)
    return text if len(text) <= _SHOWN_CHARS else f"{text[:_SHOWN_CHARS]}…"
