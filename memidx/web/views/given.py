"""The views of what an agent is given: the next briefing, and what a past conversation got."""

import contextvars
from typing import Any

from memidx.store.given import read_given_ledger
from memidx.web.request_context import RequestContext
from memidx.web.views.conversations import requested_conversation

_FACTS_PER_PAGE = 100  # more than a briefing usually holds
_LATEST_CONVERSATIONS = 5


def briefing(request: RequestContext) -> dict[str, Any]:
    """Gather the next briefing, with one page of the facts that are in it or of those that were left out."""
    memory = request.memory.at(request.project)  # an agent gets the memories above a monorepo's package too
    memory.refresh_marks()
    coming = contextvars.Context().run(
        memory.briefing
    )  # in the agent's language and wording, not the panel's
    tab = request.params.get("tab")
    facts = coming.left_out if tab == "left_out" else coming.facts
    return {
        "briefing": coming,
        "is_off": memory.ignored or not memory.settings.briefing,
        "tab": tab if tab in ("left_out", "text") else "included",
        "paged": request.cut_page(sorted(facts, key=lambda x: x not in coming.pinned), _FACTS_PER_PAGE),
        "latest": request.conversations.of_project(memory.identity, _LATEST_CONVERSATIONS),
    }


def given(request: RequestContext) -> dict[str, Any]:
    """Gather one page of the facts that a conversation got, the briefing's last. Raises NotFoundError."""
    shown = requested_conversation(request)
    stem = shown.session.partition(".")[0]  # a session that moved has a second digest
    # `given` alone would take the name as the start of some other conversation's.
    session = read_given_ledger(request.memory.store, stem).session
    facts = request.memory.given(session) if session else []
    facts.sort(key=lambda fact: fact.reason == "briefing")
    return {
        "conversation": shown,
        "paged": request.cut_page(facts, _FACTS_PER_PAGE),
        "recorded": bool(session),
    }
