"""The Conversations views: the list, and one conversation."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from memidx.core.digest_format import Conversation, Step, Turn
from memidx.errors import NotFoundError
from memidx.store.digests import CANDIDATES_NAME, digest_folder, read_turns
from memidx.texts import t
from memidx.web.request_context import RequestContext, number_in

_TURNS_PER_PAGE = 10


class _ShownTurn(NamedTuple):
    turn: Turn
    blocks: list[list[Step]]  # each is one thing that was said, or a run of commands
    files: list[str]
    found: Step | None  # the one in which a search's passage starts


def conversations(request: RequestContext) -> dict[str, Any]:
    """Gather one page of this project's conversations, newest first."""
    identity = request.memory.identity
    return {
        "paged": request.fetch_page(
            lambda limit, offset: request.conversations.of_project(identity, limit, offset)
        ),
        "count": request.conversations.count(identity),
    }


def conversation(request: RequestContext) -> dict[str, Any]:
    """Gather one page of a conversation's turns: that of the digest's `line`, unless another is asked for.

    Without an `id`, the line is one of the evicted turns'. Raises NotFoundError, ReadError.
    """
    line = number_in(request.params.get("line", ""))
    shown = requested_conversation(request) if request.params.get("id") else None
    turns = read_turns(
        shown.path if shown else os.path.join(digest_folder(request.memory.store), CANDIDATES_NAME)
    )
    found = next((turn for turn in reversed(turns) if turn.line <= line), None)
    if shown is None:
        if found is None:
            raise NotFoundError(t("panel.no_such_conversation"))
        turns = [found]
    turns.sort(key=lambda turn: turn.at)
    holding = turns.index(found) if found and "page" not in request.params else None
    paged = request.cut_page(turns, _TURNS_PER_PAGE, holding)
    if found:
        request.params["page"] = str(paged.number)  # or the first page's address would lead to the passage
    return {
        "conversation": shown,
        "paged": paged,
        "turns": [_lay_out(turn, line if turn is found else None) for turn in paged.items],
        "files": _changed_files(turns),
        "line": line,
    }


def requested_conversation(request: RequestContext) -> Conversation:
    """Return the conversation that the address names. Raises NotFoundError, ReadError."""
    session = request.params.get("id", "")
    if found := request.conversations.named([session]).get(session):
        return found
    raise NotFoundError(t("panel.no_such_conversation"))


def _lay_out(turn: Turn, line: int | None) -> _ShownTurn:
    """Group a turn's steps for reading, and find the step that holds this line of the digest."""
    blocks: list[list[Step]] = []
    for step in turn.steps:
        if step.kind == "command" and blocks and blocks[-1][0].kind == "command":
            blocks[-1].append(step)
        elif step.kind != "file":
            blocks.append([step])
    found = None
    if line is not None and turn.steps:
        found = next((step for step in reversed(turn.steps) if step.line <= line), turn.steps[0])
    return _ShownTurn(turn, blocks, _changed_files([turn]), found)


def _changed_files(turns: Sequence[Turn]) -> list[str]:
    return list(dict.fromkeys(step.text for turn in turns for step in turn.steps if step.kind == "file"))
