"""Listing, showing and forgetting whole conversations."""

from typing import Literal, NamedTuple

from memidx.arguments import check_choice, check_paging
from memidx.context import Context
from memidx.core.digest_format import Conversation, Turn
from memidx.errors import AmbiguousError, NotFoundError
from memidx.features.conversations.newest import newest_conversations
from memidx.store.conversation_state import file_stem
from memidx.store.digests import read_turns
from memidx.store.removals import remove_conversation
from memidx.texts import t
from memidx.types import Result

ConversationScope = Literal["project", "all"]

_NAMED = 5


class ConversationPage(NamedTuple):
    """Some of one conversation's turns."""

    conversation: Conversation
    turns: tuple[Turn, ...]  # oldest first


def list_conversations(
    context: Context, scope: ConversationScope, limit: int | None, offset: int
) -> list[Conversation]:
    """Return a page of this project's conversations, or of all, newest first."""
    check_choice("scope", scope, ConversationScope)
    check_paging(limit, offset)
    ignored, identity = context.home.ignored_projects(), context.identity

    def is_wanted(project: str | None) -> bool:
        return project not in ignored and (scope == "all" or project == identity)

    return newest_conversations(context.home, is_wanted, limit and offset + limit)[offset:]


def show_conversation(context: Context, session: str, limit: int | None, offset: int) -> ConversationPage:
    """Return a conversation of any project, with a page of its turns."""
    check_paging(limit, offset)
    conversation = _named(context, session)
    turns = sorted(read_turns(conversation.path), key=lambda turn: turn.at)
    return ConversationPage(conversation, tuple(turns[offset:][:limit]))


def forget_conversation(context: Context, session: str) -> Result:
    """Delete a conversation from the digests and the index, so that no import brings it back."""
    conversation = _named(context, session)
    try:
        remove_conversation(context.home, conversation.session)
    finally:
        context.index.discard()
    return Result("forgotten", conversation.session, t("talks.forgot", session=conversation.session))


def _named(context: Context, start: str) -> Conversation:
    """Return the conversation whose name is, or starts with, this. Raises NotFoundError, AmbiguousError."""
    every = newest_conversations(context.home, lambda _: True)
    exact = [x for x in every if x.session in (start, file_stem(start))]
    found = exact or [x for x in every if start and x.session.startswith(start)]
    if not found:
        raise NotFoundError(t("talks.not_found", session=start))
    if len(found) > 1:
        names = ", ".join(x.session for x in found[:_NAMED])
        raise AmbiguousError(t("talks.ambiguous", session=start, count=len(found), names=names))
    return found[0]
