"""How alike two facts are in their words: the cosine of their terms, with rare terms counting for more."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import chain
from math import hypot, log, sqrt
from operator import mul

from memidx.index.search.terms import terms_of
from memidx.index.search.vocabulary import FUNCTION_WORDS

Terms = Mapping[str, float]  # each of a text's terms, with how much the text dwells on it

_COMMON = 100  # a term that more texts than this have does not make two of them worth comparing
_ROUNDING = 1e-9


@lru_cache(maxsize=4096)
def terms_in(topic: str | None, content: str) -> Terms:
    """Return the terms of a fact that say what it is about. A repeated term counts for a little more."""
    counts, ignored = Counter(terms_of(f"{topic or ''} {content}").split()), _empty_terms()
    return {term: 1 + log(count) if count > 1 else 1 for term, count in counts.items() if term not in ignored}


@cache
def _empty_terms() -> frozenset[str]:
    return frozenset(terms_of(" ".join([*FUNCTION_WORDS, "use"])).split())


class Likeness:
    """Compares texts, weighing each term by its rarity in one memory."""

    def __init__(self, texts: Iterable[Terms]) -> None:
        self._texts = list(texts)
        self._holders = Counter(chain.from_iterable(self._texts))
        # The root, so that a term's rarity counts once in the product of two weights, as it does in `search`.
        self._rarity = {
            count: sqrt(1 + log((len(self._texts) + 1) / (count + 1)))
            for count in {0, *self._holders.values()}
        }

    def between(self, one: Terms, other: Terms) -> float:
        """Return 0 for texts that share no term, and 1 for texts with the same terms."""
        shared = self._product(one, other)
        return shared and shared / (self._length(one) * self._length(other))

    def like(self, terms: Terms, least: float) -> dict[int, float]:
        """Return the score of each of the memory's texts, by position, that is at least this like `terms`."""
        length, scores = self._length(terms), {}
        for position, text in enumerate(self._texts):
            shared = self._product(terms, text)
            # No weight is under 1, so most texts are ruled out before their length is worked out.
            if shared and shared >= least * length * sqrt(len(text)):
                scores[position] = shared / (length * self._length(text))
        return {position: score for position, score in scores.items() if score >= least}

    def pairs(self, least: float) -> Iterator[tuple[int, int, float]]:
        """Yield the positions of every two texts that are at least this alike, and the score."""
        lengths = list(map(self._length, self._texts))
        holders: dict[str, list[tuple[int, float]]] = {}
        for later, text in enumerate(self._texts):
            candidates = set()
            for term, share in self._telling_terms(text, least):
                # If this is the rarest term that two texts share, their score is at most this product.
                earlier_holders = holders.setdefault(term, [])
                candidates.update([earlier for earlier, its in earlier_holders if share * its >= least])
                earlier_holders.append((later, share))
            for earlier in sorted(candidates):
                score = self._product(text, self._texts[earlier]) / (lengths[earlier] * lengths[later])
                if score >= least:
                    yield earlier, later, score

    def _telling_terms(self, text: Terms, least: float) -> Iterator[tuple[str, float]]:
        """Yield the terms of which a text must share one to score `least`, each with a share of its length.

        The share is what the term and all commoner ones make up.
        """
        length, squares = self._length(text), 0.0
        for count, term in sorted(((self._holders[term], term) for term in text), reverse=True):
            squares += (text[term] * self._rarity[count]) ** 2
            share = sqrt(squares) / length + _ROUNDING
            if share >= least and 1 < count <= _COMMON:
                yield term, share

    def _product(self, one: Terms, other: Terms) -> float:
        total = 0.0
        for term in one.keys() & other.keys():
            total += one[term] * other[term] * self._rarity[self._holders[term]] ** 2
        return total

    def _length(self, terms: Terms) -> float:
        return hypot(*map(mul, terms.values(), (self._rarity[self._holders[term]] for term in terms)))
