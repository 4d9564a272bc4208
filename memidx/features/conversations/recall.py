"""Reading the latest turns, and the text that tells a new conversation about them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from memidx.arguments import check_paging
from memidx.context import Context
from memidx.core.commands import actions, only_looks, without_trimming
from memidx.core.digest_format import Conversation, Turn
from memidx.core.journal.display import local_time
from memidx.core.sizes import size
from memidx.core.speech import in_own_tag
from memidx.features.conversations.accounts import AccountWriter, is_request, is_work
from memidx.features.conversations.newest import newest_conversations
from memidx.store.conversation_state import file_stem
from memidx.store.digests import readable_turns
from memidx.store.discovery import branch_of
from memidx.texts import t

HOST_BYTES = 9000  # hosts cut what is longer, or swap it for a path
_USUAL_LINE_BYTES = 420  # less tells too little of a conversation, so fewer are told of instead
_LEAST_LINE_BYTES = 50
_NOTE_BYTES = 110  # kept for saying that something was masked
_LOOKED_AT = 200  # of the newest conversations
_OF_THIS_BRANCH = 2  # more would let a long-lived branch hide all that happened since
_BRANCH_BYTES = 50
_COMMAND_BYTES = 160
_MOST_COMMANDS = 6


def recent(context: Context, quick: bool) -> str:
    """Return the text that tells a new conversation what the last ones were about."""
    return latest_work(context, HOST_BYTES - 500, quick=quick)  # with room for a notice


def latest_work(context: Context, most_bytes: int, compacted: str | None = None, quick: bool = True) -> str:
    """Return a briefing's account of the latest conversations, in at most this many bytes.

    `compacted` is the session of the conversation that is briefed, if it has just been compacted.
    """
    conversations = _conversations(context, _LOOKED_AT, context.settings.recall_scope == "all", quick)
    if len(conversations) == _LOOKED_AT and sum(not x.scripted for x in conversations) < _LOOKED_AT // 10:
        conversations = _conversations(context, None, context.settings.recall_scope == "all", quick)
    if not conversations:
        return ""
    writer, room = AccountWriter(context), min(most_bytes, context.settings.max_chars)
    stem = compacted and file_stem(compacted)
    own = next((x for x in conversations if x.session.partition(".")[0] == stem), None)
    lines = (
        _own_work(writer, readable_turns(own.path)[::-1], room - _framed_size([]) - _NOTE_BYTES)
        if own
        else []
    )
    opening = t("recall.others" if lines else "sessions.background")
    room -= _framed_size([*lines, opening])
    if room >= (_USUAL_LINE_BYTES if lines else _LEAST_LINE_BYTES):
        others = _in_order(context, [x for x in conversations if x is not own])
        count = min(max(room // _USUAL_LINE_BYTES, 1), context.settings.recent_files_cap)
        if accounts := _accounts(writer, list(islice(others, count)), room):
            lines += [opening, *accounts]
    if _framed_size(noted := [*lines, *writer.masker.notes()]) <= min(most_bytes, context.settings.max_chars):
        lines = noted
    return in_own_tag("recall", lines) if lines else ""


def _framed_size(lines: list[str]) -> int:
    return size(in_own_tag("recall", lines))


def _in_order(context: Context, conversations: Sequence[Conversation]) -> Iterator[list[Turn]]:
    """Yield the turns, oldest first, of each conversation that is worth telling of, the most telling first.

    Those are this branch's latest, then the others by time, and last of all a single scripted run.
    """
    checkout = context.location and context.location.checkout
    branch = checkout and branch_of(checkout)
    typed = [x for x in conversations if not x.scripted]
    of_branch = [x for x in typed if branch and x.branch == branch and x.project == context.identity]
    first = list(islice(_with_work(of_branch), _OF_THIS_BRANCH))
    yield from first
    yield from _with_work([x for x in typed if all(x.path != turns[0].path for turns in first)])
    yield from islice(_with_work([x for x in conversations if x.scripted]), 1)


def _with_work(conversations: Sequence[Conversation]) -> Iterator[list[Turn]]:
    """Yield the turns, oldest first, of those conversations in which something was asked for or done."""
    read = (readable_turns(conversation.path)[::-1] for conversation in conversations)
    return (turns for turns in read if any(map(is_work, turns)))


def _accounts(writer: AccountWriter, conversations: Sequence[Sequence[Turn]], room: int) -> list[str]:
    """Return a line for each conversation. What a short one leaves of its share goes to the next."""
    lines = []
    for done, turns in enumerate(conversations):
        share = min(room // (len(conversations) - done), 2 * _USUAL_LINE_BYTES)
        branch = writer.quote("", turns[-1].branch or "", min(_BRANCH_BYTES, share // 6), is_prose=False)
        heading = " ".join(filter(None, ("-", local_time(turns[-1].at), branch and f"({branch})")))
        if account := writer.account(turns, share - size(heading) - 2):
            lines.append(f"{heading} {account}")
            room -= size(lines[-1]) + 1
    return lines


def _own_work(writer: AccountWriter, turns: Sequence[Turn], room: int) -> list[str]:
    """Return lines that give a compacted conversation back its task, its files and its working commands."""
    requests = [turn.user for turn in turns if is_request(turn.user)]
    if not requests or room < _USUAL_LINE_BYTES:
        return []
    parts = [
        writer.request("- [user]", requests[0], room // 4),
        *(writer.request("- [user]", request, room // 9) for request in requests[1:][-2:]),
        (files := writer.changed_files(turns, room // 8)) and f"- {files}",
    ]
    lines = [t("recall.own"), *filter(None, parts)]
    commands = [
        f"- $ {writer.quote('', x, _COMMAND_BYTES, is_prose=False)}" for x in _working_commands(turns)
    ]
    for command in commands:
        if size("\n".join([*lines, command])) <= room:
            lines.append(command)
    return lines if size("\n".join(lines)) <= room else []


def _working_commands(turns: Sequence[Turn]) -> list[str]:
    """Return the few short commands that did something and last succeeded: the most used, then the latest."""
    run = [step for turn in turns for step in turn.steps if step.kind == "command"]
    last_failed = {without_trimming(step.text): step.failed for step in run}
    uses = Counter(without_trimming(step.text) for step in run[::-1])
    short = (x for x, _ in uses.most_common() if size(x) <= _COMMAND_BYTES and "\n" not in x)
    worth_repeating = (
        x for x in short if not (last_failed[x] or only_looks(x) or "git commit" in actions(x))
    )
    return list(islice(worth_repeating, _MOST_COMMANDS))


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
    return [readable_turns(x.path) for x in _conversations(context, most, everywhere, quick)]


def _conversations(context: Context, most: int | None, everywhere: bool, quick: bool) -> list[Conversation]:
    """Return this project's newest conversations, or those of all projects that are not ignored."""
    identity, ignored = context.identity, context.home.ignored_projects()
    if context.ignored or not (identity or everywhere):
        return []

    def is_wanted(project: str | None) -> bool:
        return project not in ignored if everywhere else project == identity

    return newest_conversations(context.home, is_wanted, most, quick)
