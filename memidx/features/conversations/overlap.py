"""Recognising a transcript's turns among those that were stored from a hook's payload, as all once were."""

from datetime import datetime, timedelta
from typing import NamedTuple

from memidx.core.digest_format import Turn
from memidx.features.conversations.cleaning import Stretch

_COMPARED_CHARS = 200
_LONGEST_TURN = timedelta(days=1)


class Match(NamedTuple):
    """The stored turn that a transcript repeats."""

    turn: Turn
    is_excerpt: (
        bool  # whether it holds only the transcript's own words, so that the fuller one may replace it
    )


def take_match(stored: list[Turn], stretch: Stretch, next_at: str | None) -> Match | None:
    """Remove from `stored`, which is oldest first, the turn that the stretch starts, and return it.

    A payload's turn has the time at which it ended, which is before the transcript's next turn, `next_at`.
    """
    opening = _plain(stretch.prompt)[:_COMPARED_CHARS]
    same_time = (turn for turn in stored if turn.at == stretch.at)
    alike = [turn for turn in stored if opening and _plain(turn.user)[:_COMPARED_CHARS] == opening]
    meanwhile = [turn for turn in stored if opening and _ended_in(turn, stretch.at, next_at)]
    excerpts = (turn for turn in alike if turn.session and _is_excerpt(turn, stretch))
    candidates = (
        *same_time,
        *(turn for turn in meanwhile if turn in alike),
        *excerpts,
        *(turn for turn in meanwhile if turn.session),  # which was edited; an evicted one may be anybody's
    )
    if not candidates:
        return None
    stored.remove(turn := candidates[0])
    return Match(turn, turn.session is not None and turn.host is None and _is_excerpt(turn, stretch))


def _plain(text: str) -> str:
    return "".join(text.split()).removesuffix("…")


def _ended_in(turn: Turn, start: str, next_at: str | None) -> bool:
    if next_at is None:
        next_at = (datetime.fromisoformat(start) + _LONGEST_TURN).isoformat()
    return start <= turn.at < next_at


def _is_excerpt(turn: Turn, stretch: Stretch) -> bool:
    """Tell whether nobody has changed the stored turn: all its words are in the stretch."""
    said = "".join(_plain(step.text) for _, step in stretch.steps if step.kind == "answer")
    return _plain(stretch.prompt).startswith(_plain(turn.user)) and _plain(turn.assistant) in said
