"""Choosing the facts for a prompt by their meaning as well, where `semanticModel` names a model."""

from collections.abc import Mapping

from memidx.index.search.embedding import Model
from memidx.types import Hit

_CANDIDATES = 20  # embedding every fact would take longer than a hook has, and finds no more
_WORDS_SHARE = 0.4  # beside the model's similarity, as in `search`
_LEAST_MEAN_COSINE = 1 / 3


def best_by_meaning(
    model: Model, facts: Mapping[str, Hit], prompt: str, scores: Mapping[str, float], words_cosine: float
) -> list[str]:
    """Reorder the facts that score best on words; return none unless words and meaning together agree."""
    keys = sorted(scores, key=scores.__getitem__, reverse=True)[:_CANDIDATES]
    asked = model.embed(prompt)
    cosines = {
        key: float(asked @ model.embed(f"{facts[key].topic or ''}: {facts[key].content}")) for key in keys
    }
    if (max(cosines.values()) + words_cosine) / 2 < _LEAST_MEAN_COSINE:
        return []
    fused = {
        key: _WORDS_SHARE * scores[key] / scores[keys[0]] + (1 - _WORDS_SHARE) * cosines[key] for key in keys
    }
    return sorted(fused, key=fused.__getitem__, reverse=True)
