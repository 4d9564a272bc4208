"""Storing a turn of a conversation."""

from memidx.context import Context
from memidx.core.speech import PROMPT_CHARS, text_to_store
from memidx.store.digests import add_turn


def capture(context: Context, session: str, user: str, assistant: str) -> bool:
    """Add a completed turn to the session's digest, and tell whether it was stored."""
    settings = context.settings
    user = text_to_store(user, PROMPT_CHARS, settings.sensitive_scan)
    if context.ignored or not (settings.capture and user):
        return False
    context.register_project()  # or its turns could not be listed or wiped
    answer = text_to_store(assistant, settings.assistant_max_chars, settings.sensitive_scan)
    add_turn(context.home, session, context.identity, user, answer)
    return True
