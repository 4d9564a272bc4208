"""Which facts a prompt is about, if any.

A search always has a best hit, so it cannot say "none". Here two questions are asked apart: whether any
fact is about the same thing as the prompt, by the cosine of their words; and only then, which are best.
This runs in a hook at every prompt, so it uses neither the index nor numpy.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import chain
from math import log, sqrt
from operator import mul
from sys import intern
from zlib import crc32

from memidx import limits
from memidx.context import Context
from memidx.features.briefing.candidates import gather, is_rule
from memidx.features.briefing.freshness import memory_signatures
from memidx.index.database import SCHEMA_VERSION
from memidx.index.search.bm25 import length_norm, saturated
from memidx.index.search.terms import question_terms, terms_of
from memidx.index.search.vocabulary import FUNCTION_WORDS
from memidx.store import derived
from memidx.types import Hit

MOST_FACTS = 3
_LEAST_COSINE = 0.22
_TOPIC_WEIGHT = 2.0  # a word of the topic says what the fact is about
_RULE_WEIGHT = 1.25  # the model can read in the code how things are, but not what it should do
_LEAST_SHARE = 0.5  # of the best fact's score
_WORTH_KEEPING = 100  # the words of fewer facts are worked out about as quickly as they are loaded
_FACTS_PER_PART = 2000
# What people say in any request, whatever it is about. Facts seldom hold these, so they would look telling.
_SMALL_TALK = """
    actually add again ago ahead all almost already alright always another any anymore anything anyway aren
    around ask assume back bad because before after below above best better bit both case change check come
    continue correct couldn current currently didn doesn don done down each either else enough even ever every
    everything exactly expect far feel few fine first fix following get give go good great guess happen help
    hey hmm idea implement instead isn issue keep kind know last later least less let like likely little look
    lot make many maybe mean more most much need never new next no none not nothing now off oh ok okay old
    once one only other otherwise out over own perhaps place please point possible pretty probably problem
    proper put question quick quite rather real really reason right same say see seem sense shouldn simple
    since some something sorry still stuff sure take tell thank thing think though through time together try
    two under understand until up use want wasn way well whether while whole without won wonder work wouldn
    wrong yeah yes yet
"""
_SMALL_TALK_ZH = """
    一下 一个 一些 不是 不要 为什 也许 以后 但是 使用 修改 可以 可能 好的 如果 已经 帮我 帮忙 应该
    所以 时候 没有 然后 现在 看看 看一 知道 继续
    能不 不能 觉得 试试 谢谢 这个 这些 这样 这里 还是 还有 那个 问题 需要 麻烦
"""


class FactWords:
    """The telling words of all the facts, and how rare each is among them."""

    def __init__(self, weights: Mapping[str, Mapping[str, float]]) -> None:
        """Take the weight of each word in each fact, by the fact's key."""
        self._weights = weights
        self._holders = Counter(chain.from_iterable(self._weights.values()))

    def cosines(self, asked: Mapping[str, float]) -> dict[str, float]:
        """Return how alike to the prompt each fact is that shares enough with it, from 0 to about 1."""
        asked_length, cosines = self._length(asked), {}
        for key, weights, shared in self._sharing(asked):
            # One word in common is chance, unless it is half of the prompt and singles out a few facts.
            if len(shared) > 1 or (shared and len(asked) <= 2 and self._holders[shared[0]] <= MOST_FACTS):
                product = sum(self._rarity(word) * asked[word] * weights[word] for word in shared)
                cosines[key] = product / asked_length / self._length(weights)
        return cosines

    def scores(self, asked: Mapping[str, float]) -> dict[str, float]:
        """Score by BM25, which unlike the cosine does not favour short facts, each that shares a word."""
        usual_length = self._holders.total() / len(self._weights)

        scores = {}
        for key, weights, shared in self._sharing(asked):
            mention = 1 / length_norm(len(weights) / usual_length)
            worths = (saturated(mention * weights[word] ** 2) * asked[word] for word in shared)
            scores[key] = sum(map(mul, worths, map(self._rarity, shared)))
        return scores

    def _sharing(self, asked: Mapping[str, float]) -> Iterator[tuple[str, Mapping[str, float], list[str]]]:
        """Yield the key and the words of each fact that has some of those asked for, and which they are."""
        words = asked.keys()
        for key, weights in self._weights.items():
            if not weights.keys().isdisjoint(words):
                yield key, weights, sorted(weights.keys() & words)

    def _rarity(self, word: str) -> float:
        """Return the word's inverse frequency. A few facts say little about that, hence the added ten."""
        return log((len(self._weights) + 10) / (self._holders[word] + 0.5))

    def _length(self, weights: Mapping[str, float]) -> float:
        """Return the vector's length. Of overlapping pairs of Chinese characters, only half are words."""
        shares = (0.5 if word >= "\u2e80" else 1 for word in weights)
        return sqrt(sum(map(mul, shares, (self._rarity(word) * x**2 for word, x in weights.items()))))


def about_prompt(context: Context, facts: Mapping[str, Hit], prompt: str) -> list[str]:
    """Return the keys of the few facts that the prompt is about, best first; often none.

    Raises SettingsError if `semanticModel` names a model that cannot be used.
    """
    if not (asked := _asked_in(prompt)):
        return []
    words = FactWords(words_of(context, facts))
    cosine, model_name = max(words.cosines(asked).values(), default=0), context.settings.semantic_model
    if cosine < _LEAST_COSINE and not (cosine and model_name):
        return []
    scores = words.scores(asked)
    for key in scores:
        if is_rule(facts[key]):
            scores[key] *= _RULE_WEIGHT
    if model_name:
        from memidx.features.briefing.meaning import best_by_meaning  # these two load numpy
        from memidx.index.search.embedding import load_model

        if (model := load_model(model_name, context.home.path)).can_read(prompt):
            return best_by_meaning(model, facts, prompt, scores, cosine)[:MOST_FACTS]
        if cosine < _LEAST_COSINE:
            return []
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:MOST_FACTS]
    return [key for key in best if scores[key] >= scores[best[0]] * _LEAST_SHARE]


def _asked_in(prompt: str) -> dict[str, float]:
    """Return the telling words of a prompt, each with its weight there."""
    terms = question_terms(_without_small_talk(prompt[: limits.QUERY_CHARS]))
    return {x.text: x.weight for x in terms if x.text not in idle_words() and _is_word(x.text)}


def words_of(context: Context, facts: Mapping[str, Hit]) -> dict[str, dict[str, float]]:
    """Return each fact's weighted words.

    Those of many facts are kept, and only a new fact's are worked out. They are kept in parts: a save then
    has only one written again, and a hook that runs out of time leaves fewer for the next.
    """
    if len(facts) < _WORTH_KEEPING:
        return _work_out_words(facts)
    parts: list[dict[str, Hit]] = [{} for _ in range(len(facts) // _FACTS_PER_PART + 1)]
    for key, fact in facts.items():
        parts[crc32(key.encode()) % len(parts)][key] = fact
    signatures = memory_signatures(context)
    were_there = cache(lambda: gather(context).facts.keys() == facts.keys())

    def is_current() -> bool:
        return were_there() and memory_signatures(context) == signatures

    rules = f"{SCHEMA_VERSION} {_TOPIC_WEIGHT} {sorted(idle_words())}"
    words: dict[str, dict[str, float]] = {}
    for number, part in enumerate(parts):
        name = f"words of {context.project}, part {number}"
        kept = derived.stored(context.home, name, rules) or {}
        now = {key: kept.get(key) or _weighted_words(fact, idle_words()) for key, fact in part.items()}
        if now.keys() != kept.keys():
            derived.keep(context.home, name, rules, now, is_current)
        words |= now
    return {key: words[key] for key in facts}


def _work_out_words(facts: Mapping[str, Hit]) -> dict[str, dict[str, float]]:
    return {key: _weighted_words(fact, idle_words()) for key, fact in facts.items()}


@cache
def idle_words() -> frozenset[str]:
    """Return the terms that say nothing about what a text is about."""
    return frozenset({*terms_of(_SMALL_TALK).split(), *FUNCTION_WORDS, *_SMALL_TALK_ZH.split()})


def _without_small_talk(text: str) -> str:
    """Cut small talk out of Chinese, where its characters would pair up with those of the words beside it."""
    return text if text.isascii() else re.sub("|".join(_SMALL_TALK_ZH.split()), " ", text)


def _is_word(term: str) -> bool:
    """Tell a word from a single Chinese character, which is mostly part of one."""
    return len(term) > 1 or term.isascii()


def _weighted_words(fact: Hit, idle: frozenset[str]) -> dict[str, float]:
    in_topic = dict.fromkeys(terms_of(fact.topic or "").split(), _TOPIC_WEIGHT)
    weights = dict.fromkeys(terms_of(fact.content).split(), 1.0) | in_topic
    # Interned, a word is stored and loaded once for all the facts that hold it.
    return {intern(word): weight for word, weight in weights.items() if word not in idle and _is_word(word)}
