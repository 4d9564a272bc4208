"""Reading the latest turns, and the text that tells a new conversation about them."""

from collections.abc import Sequence
from itertools import zip_longest

from memidx.arguments import check_paging
from memidx.context import Context
from memidx.core.digest_format import Turn
from memidx.core.rendering import Masker
from memidx.core.speech import PROMPT_CHARS, in_own_tag, shortened
from memidx.features.conversations.newest import newest_sessions
from memidx.store.digests import readable_turns
from memidx.texts import t

HOST_BYTES = 9000  # hosts cut what is longer, or swap it for a path
_SHARES = 6  # no turn takes more than this part of the whole
_LEAST_SHARE = 120
_LABEL_CHARS = 45  # a line's time and speakers
_MASKED_CHARS = 3 * PROMPT_CHARS  # far more than is shown: the older plugin kept prompts of any length


def recent(context: Context, quick: bool) -> str:
    """Return the text that tells a new conversation what the last ones were about."""
    settings = context.settings
    sessions = recent_sessions(context, settings.recent_files_cap, settings.recall_scope == "all", quick)
    return render_recall(sessions, settings.max_chars, settings.sensitive_scan)


def latest_work(context: Context, most_bytes: int, compacted: str | None = None) -> str:
    """Return a briefing's account of the latest conversations, in at most this many bytes.

    `compacted` is the session of the conversation that is briefed, if it has just been compacted.
    """
    settings = context.settings
    sessions = recent_sessions(context, settings.recent_files_cap, settings.recall_scope == "all", quick=True)
    return render_recall(sessions, settings.max_chars, settings.sensitive_scan, most_bytes)


def turns(context: Context, limit: int, offset: int) -> list[Turn]:
    """Return a page of this project's turns, newest first."""
    check_paging(limit, offset)
    end = offset + limit
    found = [turn for session in recent_sessions(context, end) for turn in session]
    return sorted(found, key=lambda turn: turn.at, reverse=True)[offset:end]


def recent_sessions(
    context: Context, most: int | None, everywhere: bool = False, quick: bool = False
) -> list[list[Turn]]:
    """Return the turns of each of the `most` newest sessions. An unreadable digest is warned of."""
    identity, ignored = context.identity, context.home.ignored_projects()
    if context.ignored or not (identity or everywhere):
        return []

    def is_wanted(project: str | None) -> bool:
        return project not in ignored if everywhere else project == identity

    paths = newest_sessions(context.home, is_wanted, most, quick)
    return [[turn for turn in readable_turns(path) if is_wanted(turn.project)] for path in paths]


def turn_line(turn: Turn, most: int, masker: Masker) -> str:
    """Return the turn as one masked line, in which the two speakers share about `most` characters."""
    user, assistant = (" ".join(masker(text[:_MASKED_CHARS]).split()) for text in (turn.user, turn.assistant))
    user = shortened(user, max(most // 2, most - len(assistant)))
    said = turn._replace(user=user, assistant=shortened(assistant, most - len(user))).text
    return f"- {turn.at[:16]}Z " + said.replace("\n", " ")


def render_recall(
    sessions: Sequence[Sequence[Turn]], most_chars: int, scan: bool, most_bytes: int = HOST_BYTES - 500
) -> str:
    """Return as many of the sessions' turns as fit in `most_chars`, framed for a model; empty if none fits.

    Each session, newest first, gives one turn before any gives a second. Given `scan`, secrets are masked.
    """
    share = max(min(most_chars, HOST_BYTES // 3) // _SHARES, _LEAST_SHARE)
    share = min(share, most_chars - len(in_own_tag("recall", [t("sessions.background")])) - _LABEL_CHARS)
    chosen: list[tuple[str, str]] = []
    text, masked_count = "", 0
    for turn in (turn for turns in zip_longest(*sessions) for turn in turns if turn and turn.text):
        masker = Masker(scan)
        masker.places = masked_count
        chosen.append((turn.at, turn_line(turn, share, masker)))
        lines = [line for _, line in sorted(chosen, key=lambda pair: pair[0], reverse=True)]
        longer = in_own_tag("recall", [t("sessions.background"), *lines, *masker.notes()])
        if len(longer) > most_chars or len(longer.encode()) > most_bytes:
            break
        text, masked_count = longer, masker.places
    return text
