"""Recognising a transcript's turns among those that were stored from a hook's payload, as all once were."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import chain, takewhile
from typing import NamedTuple

from memidx.core.digest_format import Turn
from memidx.core.journal.records import timestamp
from memidx.features.conversations.cleaning import Stretch

_COMPARED_CHARS = 200
_LONGEST_TURN = timedelta(days=1)


class Match(NamedTuple):
    """The stored turn that a transcript repeats."""

    turn: Turn
    is_excerpt: (
        bool  # whether it holds only the transcript's own words, so that the fuller one may replace it
    )


def take_match(stored: list[Turn], stretch: Stretch, later: Sequence[Stretch]) -> Match | None:
    """Remove from `stored`, which is oldest first, the turn that the stretch starts, and return it.

    A payload's turn has the time at which it ended, and may span some of the `later` stretches.
    """
    opening = _opening(stretch.prompt)
    end = later[0].at if later else timestamp(datetime.fromisoformat(stretch.at) + _LONGEST_TURN)
    alike = [turn for turn in stored if opening and _opening(turn.user) == opening]
    meanwhile = [turn for turn in stored if opening and stretch.at <= turn.at < end]

    def is_excerpt(turn: Turn) -> bool:
        spanned = [stretch, *takewhile(lambda other: other.at <= turn.at, later)]
        is_from_payload = turn.session is not None and turn.at != stretch.at
        return is_from_payload and _is_quoted_from(turn, spanned)

    candidates = chain(
        (turn for turn in stored if turn.at == stretch.at),
        (turn for turn in meanwhile if turn in alike),
        filter(is_excerpt, alike),
        (turn for turn in meanwhile if turn.session),  # which was edited; an evicted one may be anybody's
    )
    if (turn := next(candidates, None)) is None:
        return None
    stored.remove(turn)
    return Match(turn, is_excerpt(turn))


def _plain(text: str) -> str:
    return "".join(text.split()).removesuffix("…")


def _opening(prompt: str) -> str:
    return _plain(prompt[: 4 * _COMPARED_CHARS])[:_COMPARED_CHARS]


def _is_quoted_from(turn: Turn, stretches: list[Stretch]) -> bool:
    """Tell whether nobody has changed the stored turn: all its words are in the stretches."""
    typed = _plain("".join(stretch.prompt for stretch in stretches))
    said = _plain("".join(step.text for x in stretches for _, step in x.steps if step.kind == "answer"))
    return typed.startswith(_plain(turn.user)) and _plain(turn.assistant) in said
