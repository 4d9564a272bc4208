"""Storing a turn that a program hands over, or that a hook's payload gives where there is no transcript."""

from memidx.context import Context
from memidx.core.digest_format import (
    Step,
    heading_line,
    later_than,
    parse,
    project_line,
    step_lines,
    without_turns,
)
from memidx.core.journal.records import timestamp
from memidx.core.speech import text_to_store
from memidx.features.conversations.cleaning import Blanker, with_answer_cut
from memidx.store import files
from memidx.store.conversation_state import file_stem
from memidx.store.digests import (
    append_to_digests,
    check_room,
    digest_path,
    size_of,
    write_digest,
    write_within_limit,
)
from memidx.store.ledger import Ledger, changing_ledger


def capture(context: Context, session: str, user: str, assistant: str) -> bool:
    """Add a completed turn to the session's digest, and tell whether it was stored."""
    settings, home = context.settings, context.home
    if context.ignored or not (settings.capture and text_to_store(user, 0, scan=False)):
        return False
    context.register_project()  # or its turns could not be listed or wiped
    with changing_ledger(home) as ledger:
        path = digest_path(home, session, context.identity)
        known, size = ledger.digest(path), size_of(path)
        if size is None and known.newest_at:  # it was deleted
            ledger.keep_out("session", file_stem(session), known.newest_at)
        at = later_than(known.newest_at, timestamp())
        text = "" if size else project_line(context.identity)
        text += heading_line(at) + _written(context, ledger, user, assistant)
        check_room(path, (size or 0) + len(text.encode()))
        ledger.put_digest(path, known._replace(newest_at=at))
        if settings.max_entries:
            write_within_limit(home, path, (files.read_text(path) or "") + text)
        else:
            append_to_digests(home, {path: text})
    return True


def amend_newest_turn(context: Context, session: str, assistant: str) -> None:
    """Give the session's newest turn, if it has one, this answer instead. Raises ReadError, WriteError."""
    with changing_ledger(context.home) as ledger:
        path = digest_path(context.home, session, context.identity)
        text = files.read_text(path) or ""
        if turns := parse(text, path, session):
            newest = max(turns, key=lambda turn: turn.at)
            amended = heading_line(newest.at) + _written(context, ledger, newest.user, assistant)
            write_digest(context.home, path, without_turns(text, {newest.line}) + amended)


def keep_out(context: Context, session: str) -> None:
    """See to it that what the session has said so far, and is not stored yet, never will be."""
    with changing_ledger(context.home) as ledger:
        ledger.keep_out("session", file_stem(session), timestamp())


def _written(context: Context, ledger: Ledger, user: str, assistant: str) -> str:
    """Return a prompt and its answer as the digest holds them."""
    settings = context.settings
    user, assistant = (text_to_store(text, 0, settings.sensitive_scan) for text in (user, assistant))
    steps = Blanker(ledger, context.identity).steps([Step("prompt", user), Step("answer", assistant)])
    return step_lines(with_answer_cut(steps, settings.assistant_max_chars))
