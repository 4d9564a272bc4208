"""A journal record's time and words, as the command line and the panel show them."""

from datetime import datetime

from memidx.core.document import fact_in


def local_time(at: str | None, shape: str = "%Y-%m-%d %H:%M") -> str:
    """Format a record's time in the local zone; return a text that is no time as it is."""
    try:
        return datetime.fromisoformat(at or "").astimezone().strftime(shape)
    except (ValueError, OverflowError, OSError):  # a journal or digest may have been edited by hand
        return at or ""


def before_and_after(op: str, was: str | None, text: str | None) -> tuple[str | None, str | None]:
    """Return an entry's words before and after a change, without its metadata.

    A page's record holds its whole old file, so it gives None for both.
    """
    if op == "page":
        return None, None
    return was and fact_in(was).content, text and fact_in(text).content
