"""Showing the person what a conversation was given from memory, and why."""

from typing import NamedTuple

from memidx.context import Context
from memidx.errors import AmbiguousError, NotFoundError
from memidx.features.briefing.candidates import gather
from memidx.features.conversations.failures import failure_told
from memidx.store.given import SUBAGENT_MARK, GivenLedger, newest_given_ledgers, read_given_ledger
from memidx.texts import t
from memidx.types import Scope


class Given(NamedTuple):
    """A fact that reached a conversation. `content` is None if the fact has changed or gone since."""

    session: str
    at: str
    reason: str  # briefing, added, corrected, removed, prompt, file, error, tool, host or failure
    file: str | None  # the one that brought it
    scope: Scope
    id: str
    topic: str | None
    content: str | None


def given(context: Context, session: str | None) -> list[Given]:
    """Return what a conversation got, in order; without a session, this project's last conversation.

    The start of a session's id is enough. Raises NotFoundError, AmbiguousError.
    """
    ledger = _last(context) if session is None else _named(context, session)
    if ledger.project != context.identity:
        known = context.home.projects()
        context = context.at(ledger.project if ledger.project in known else None)
    facts = gather(context).facts
    return [
        Given(
            ledger.session,
            x.at,
            x.reason,
            x.file,
            x.scope,
            x.handle,
            x.topic,
            facts[x.fingerprint].content if x.fingerprint in facts else failure_told(context, x),
        )
        for x in ledger.deliveries
        if x.reason != "replaced"  # the correction that follows it says so
    ]


def _last(context: Context) -> GivenLedger:
    for ledger in newest_given_ledgers(context.home):
        if ledger.project == context.identity and ledger.session and SUBAGENT_MARK not in ledger.session:
            return ledger
    raise NotFoundError(t("briefing.no_last"))


def _named(context: Context, session: str) -> GivenLedger:
    if (ledger := read_given_ledger(context.home, session)).session:
        return ledger
    found = [x for x in newest_given_ledgers(context.home) if x.session.startswith(session)]
    found = [x for x in found if x.session and SUBAGENT_MARK not in x.session] or found
    if not found:
        raise NotFoundError(t("briefing.no_session", session=session))
    if len(found) > 1:
        raise AmbiguousError(t("briefing.several_sessions", sessions=", ".join(x.session for x in found[:5])))
    return found[0]
