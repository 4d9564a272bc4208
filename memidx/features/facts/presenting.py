"""The last step before facts reach a reader: what a model must not get goes, and marks and prefixes come."""

from typing import TypeVar

from memidx.context import Context
from memidx.core.masking import mask_under_topic
from memidx.features.facts.namesakes import with_own_handles
from memidx.features.outdated.marks import with_marks
from memidx.features.projects.addresses import with_prefixes
from memidx.features.recovery.suspects import suspect_projects
from memidx.types import Entry, Hit

Shown = TypeVar("Shown", Entry, Hit)


def for_reader(context: Context, items: list[Shown], matched: bool = False) -> list[Shown]:
    """Return the entries or hits as this caller may see them.

    `matched` says that a query chose them. A model then gets no bare password's entry at all, since being
    found would confirm a guess.
    """
    return with_prefixes(context, with_marks(context, screened(context, items, matched)))


def screened(context: Context, items: list[Shown], matched: bool = False) -> list[Shown]:
    """Return the entries or hits under their own handles, without what this caller must not get.

    Hooks keep the result, so all that it depends on must be among the `_grounds` in `briefing/kept.py`.
    """
    items = with_own_handles(items)
    if context.actor.is_model:
        if roots := suspect_projects(context, items):
            from memidx.features.recovery import corrections  # slow to import, and seldom needed

            kept = corrections.without_forgotten(context, items, roots)
            items = corrections.with_corrections(context, kept, roots)
        if context.settings.sensitive_scan:
            items = _without_bare_passwords(items, matched)
    return items


def _without_bare_passwords(items: list[Shown], drop: bool) -> list[Shown]:
    """Mask, or drop, each fact whose text only its topic shows to be a secret."""
    kept = []
    for item in items:
        content = mask_under_topic(item.topic, item.content)
        if content == item.content:
            kept.append(item)
        elif not drop:
            kept.append(item._replace(content=content))
    return kept
