"""One exchange from the person's own history, to show that it can be asked about."""

import re
from typing import NamedTuple

from memidx.api import Memory
from memidx.core.digest_format import Conversation
from memidx.features.conversations.accounts import AccountWriter, is_request, is_work
from memidx.store.digests import read_turns

_LOOKED_AT = 10  # conversations
_QUOTED_BYTES = 200
_SEARCH_WORDS = 8


class Glimpse(NamedTuple):
    """A request that the person made, and the agent's answer: masked, on one line, and cut short."""

    session: str
    project: str | None
    host: str | None
    at: str
    request: str
    answer: str

    @property
    def search_words(self) -> str:
        """The request's first words, with nothing in them that a shell would act on."""
        unmasked = re.sub(r"\[memidx:[^\]]*\]?", " ", self.request)
        return " ".join(re.findall(r"\w+(?:[-./']\w+)*", unmasked)[:_SEARCH_WORDS])


def latest_glimpse(memory: Memory) -> Glimpse | None:
    """Return how a recent conversation began, in this project or else in any; None if there is none.

    The latest one is taken whose request a person typed and is short enough to be shown whole.
    """
    recent = memory.conversations("project", limit=_LOOKED_AT) or memory.conversations(
        "all", limit=_LOOKED_AT
    )
    attended = [x for x in recent if not x.scripted] or recent
    glimpses = [glimpse for x in attended if (glimpse := _opening_of(memory, x))]
    return min(glimpses, key=lambda x: x.request.endswith("…"), default=None)


def _opening_of(memory: Memory, conversation: Conversation) -> Glimpse | None:
    """Return the conversation's first real request that got an answer, or None if it has none."""
    writer = AccountWriter(memory.context)
    for turn in read_turns(conversation.path):
        answers = [step.text for step in turn.steps if step.kind == "answer"]
        if answers and turn.user and is_request(turn.user) and is_work(turn):
            request, answer = (writer.quote("", text, _QUOTED_BYTES) for text in (turn.user, answers[-1]))
            session, project, host = conversation.session, conversation.project, conversation.host
            return Glimpse(session, project, host, turn.at, request, answer)
    return None
