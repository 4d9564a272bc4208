"""Deleting the conversations that are older than the setting `keepDays` allows."""

from datetime import UTC, datetime, timedelta

from memidx.context import Context
from memidx.core.journal.records import timestamp
from memidx.features.conversations.newest import newest_conversations
from memidx.store.removals import remove_older


def kept_since(context: Context) -> str:
    """Return the time before which a conversation must have ended to be deleted; empty if none is."""
    days = context.settings.keep_days
    return timestamp(datetime.now(UTC) - timedelta(days=days)) if days else ""


def expire(context: Context) -> int:
    """Delete the conversations in which nothing was said for `keepDays`, and count them."""
    if not (since := kept_since(context)):
        return 0
    old = [x.path for x in newest_conversations(context.home, lambda _: True) if x.last_at < since]
    remove_older(context.home, old, since)
    return len(old)
