"""A journal record's time and words, as the command line and the panel show them."""

from datetime import datetime
from typing import NamedTuple

from memidx.core.document import fact_in


class FieldChange(NamedTuple):
    """An entry's topic, section, area or files before and after a change. Empty means none."""

    name: str
    was: str
    now: str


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


def changed_fields(
    op: str, was: str | None, text: str | None, was_section: str | None, section: str | None
) -> tuple[FieldChange, ...]:
    """Return what changed of an entry besides its words. `was_section` is None if it did not move."""
    if op == "page" or not (was and text):
        return ()
    if op in ("archive", "restore") and not (was_section and section):
        was_section = None  # the archive files an entry that had no heading under one
    old, new = fact_in(was), fact_in(text)
    fields = (
        FieldChange("topic", old.topic or "", new.topic or ""),
        FieldChange("section", (section or "") if was_section is None else was_section, section or ""),
        FieldChange("area", old.area or "", new.area or ""),
        FieldChange("files", ", ".join(old.files), ", ".join(new.files)),
    )
    return tuple(field for field in fields if field.was != field.now)
