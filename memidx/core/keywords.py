"""The keyword rule: what a query means, what an entry scores, and the order of equal scores."""

import re
from functools import lru_cache
from typing import NamedTuple

from memidx import limits
from memidx.core.fact import id_number
from memidx.core.text import encodable, fold, normalize_text

TOPIC_SCORE = 3
CONTENT_SCORE = 1

_KEYWORD = r'["“]([^"“”]+)["”](?![^\s,，、;；])|([^\s,，、;；]+)'


class Keywords(NamedTuple):
    """The keywords of a query, by how each is matched."""

    folded: tuple[str, ...]  # matched against folded text
    literal: tuple[str, ...]  # matched as typed, case and width aside

    def score(self, topic: str | None, content: str, folded_topic: str, folded_content: str) -> int:
        """Add up an entry's points: each keyword scores in the topic or, for less, in the content."""
        score = _score(self.folded, folded_topic, folded_content)
        if self.literal:
            score += _score(self.literal, normalize_text(topic or ""), normalize_text(content))
        return score


def _score(keywords: tuple[str, ...], topic: str, content: str) -> int:
    score = 0
    for keyword in keywords:
        if keyword in topic:
            score += TOPIC_SCORE
        elif keyword in content:
            score += CONTENT_SCORE
    return score


def parse_keywords(query: str) -> Keywords:
    """Split a query into keywords. Only double quotes around one are syntax. Raises LimitError."""
    limits.check("query", len(query), limits.QUERY_CHARS)
    folded: list[str] = []
    literal: list[str] = []
    for quoted, word in re.findall(_KEYWORD, encodable(query)):
        bare = fold(word)
        if len(bare) > 1 or not bare.isascii() or (bare and bare == normalize_text(word)):
            folded += bare.split()
        elif typed := normalize_text(quoted or word):
            literal.append(typed)
    keywords = Keywords(tuple(dict.fromkeys(folded)), tuple(dict.fromkeys(literal)))
    limits.check("keywords", len(keywords.folded) + len(keywords.literal), limits.KEYWORDS)
    return keywords


def recency(at: str | None, entry_id: str | None) -> int:
    """Return a 62-bit number that sorts newest first (undated last), and then by id (none last)."""
    return _date_rank(at) | id_number(entry_id)


@lru_cache(maxsize=4096)
def _date_rank(at: str | None) -> int:
    """Return the high bits of `recency`, which are smaller for a later date."""
    day = int(at[:4]) * 416 + min(int(at[5:7]), 12) * 32 + min(int(at[8:10]), 31) if at else -1
    return (4_160_000 - day) << 40
