"""The text that tells a new conversation what the last ones were about."""

from collections.abc import Sequence
from itertools import zip_longest

from memidx.rules.rendering import Masker
from memidx.rules.turns.digests import Turn
from memidx.rules.turns.speech import PROMPT_CHARS, framed, shortened
from memidx.texts import t

HOST_BYTES = 9000  # hosts cut what is longer, or swap it for a path
_SHARES = 6  # no turn takes more than this part of the whole
_LEAST_SHARE = 120
_LABEL_CHARS = 45  # a line's time and speakers
_MASKED_CHARS = 3 * PROMPT_CHARS  # far more than is shown: the older plugin kept prompts of any length


def turn_line(turn: Turn, most: int, masker: Masker) -> str:
    """One line, in which the two speakers have about `most` characters between them."""
    user, assistant = (" ".join(masker(text[:_MASKED_CHARS]).split()) for text in (turn.user, turn.assistant))
    user = shortened(user, max(most // 2, most - len(assistant)))
    said = turn._replace(user=user, assistant=shortened(assistant, most - len(user))).text
    return f"- {turn.at[:16]}Z " + said.replace("\n", " ")


def render_recall(sessions: Sequence[Sequence[Turn]], most_chars: int, scan: bool) -> str:
    """Empty if no turn fits. Each session, newest first, is heard once before any is heard twice."""
    share = max(min(most_chars, HOST_BYTES // 3) // _SHARES, _LEAST_SHARE)
    share = min(share, most_chars - len(framed("recall", [t("sessions.background")])) - _LABEL_CHARS)
    chosen: list[tuple[str, str]] = []
    text, places = "", 0
    for turn in (turn for turns in zip_longest(*sessions) for turn in turns if turn and turn.text):
        masker = Masker(scan)
        masker.places = places
        chosen.append((turn.at, turn_line(turn, share, masker)))
        lines = [line for _, line in sorted(chosen, key=lambda pair: pair[0], reverse=True)]
        longer = framed("recall", [t("sessions.background"), *lines, *masker.notes()])
        if len(longer) > most_chars or len(longer.encode()) >= HOST_BYTES - 500:  # room for a notice
            break
        text, places = longer, masker.places
    return text
