"""Opening a search's hit: what its conversation says before and after it."""

import os
from bisect import bisect_right
from collections.abc import Sequence

from memidx.context import Context
from memidx.core.digest_format import Turn
from memidx.core.journal.display import local_time
from memidx.core.passages import Passage, passages_of
from memidx.core.rendering import Masker, in_memory_tag
from memidx.core.search_reply import REPLY_BYTES
from memidx.core.sizes import size
from memidx.core.speech import shortened
from memidx.errors import AmbiguousError, NotFoundError
from memidx.features.conversations.outdated import outdated_facts
from memidx.index.loaders.digest_owners import names_by_project
from memidx.store.digests import CANDIDATES_NAME, digest_folder, read_turns
from memidx.texts import t

_FRAME_BYTES = 900
_SHARE_BEFORE = 3  # a third of the room, since what follows a hit is more often what came of it
_NEAR_TURNS = 200  # more than can fit on either side


def excerpt(context: Context, session: str, line: int) -> str:
    """Return the passages around a line of one of this project's digests, framed for a model.

    Raises NotFoundError, AmbiguousError, ReadError.
    """
    turns, scan = _turns_of(context, session), context.settings.sensitive_scan
    focus = max((x for x in turns if x.line <= line), key=lambda turn: turn.line, default=turns[0])
    at = turns.index(focus)
    before, own, after = (
        [passage for turn in some for passage in passages_of(turn.steps, scan)]
        for some in (turns[max(at - _NEAR_TURNS, 0) : at], [focus], turns[at + 1 : at + _NEAR_TURNS])
    )
    passages, lines_of_own = [*before, *own, *after], [passage.line for passage in own]
    nearest = lines_of_own[max(bisect_right(lines_of_own, line) - 1, 0)]
    start = len(before) + lines_of_own.index(nearest)
    masker, outdated = Masker(scan), outdated_facts(context)

    def fitting(some: Sequence[Passage], room: int) -> list[str]:
        shown = []
        for passage in some:
            counting = Masker(scan)
            text = outdated.corrected(counting(passage.text))
            if (room := room - size(text) - 1) < 0:
                break
            masker.places += counting.places
            shown.append(text)
        return shown

    room = REPLY_BYTES - _FRAME_BYTES
    earlier = fitting(passages[:start][::-1], room // _SHARE_BEFORE)[::-1]
    later = fitting(passages[start:], room - size("\n".join(earlier)))
    first, end = start - len(earlier), start + len(later)
    labels = filter(None, (local_time(focus.at), focus.host, focus.branch))
    heading = shortened(masker(f"[{t('reading.turn')} {focus.session}] ({', '.join(labels)})"), 160)
    lines = [
        heading,
        *([t("recall.earlier", line=passages[first - 1].line)] if first else []),
        *earlier,
        *later,
        *([t("recall.later", line=passages[end].line)] if end < len(passages) else []),
    ]
    return in_memory_tag(lines, masker)


def _turns_of(context: Context, session: str) -> list[Turn]:
    """Return the turns, oldest first, of this project's conversation whose id starts so."""
    identity = None if context.ignored else context.identity
    names = names_by_project(context.home).get(identity, {}) if identity else {}
    found = [x for x in names if x == f"{session}.md"] or [x for x in names if x.startswith(session)]
    found = [name for name in found if name != CANDIDATES_NAME]
    if len(found) > 1:
        raise AmbiguousError(t("recall.several", session=session))
    turns = read_turns(os.path.join(digest_folder(context.home), found[0])) if found else []
    if not (turns := [turn for turn in turns if turn.steps and turn.project == identity]):
        raise NotFoundError(t("recall.no_conversation", session=session))
    return sorted(turns, key=lambda turn: turn.at)
