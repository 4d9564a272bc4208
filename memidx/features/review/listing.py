"""Gathering all that needs a person."""

import warnings
from collections.abc import Iterator

from memidx.arguments import scope_or_both
from memidx.context import Context
from memidx.core.conflicts import find_disputes
from memidx.core.document import facts_in_use
from memidx.core.fact import Fact
from memidx.errors import MemidxWarning, ReadError
from memidx.features.facts.overflow import easiest_to_spare
from memidx.features.outdated.checkout import checkouts_of
from memidx.features.outdated.marks import describe
from memidx.features.outdated.refreshing import refresh
from memidx.features.projects.addresses import with_prefixes
from memidx.features.recovery.lost import lost_changes
from memidx.features.review.items import NEARLY_FULL, Action, ReviewItem
from memidx.features.review.repeats import group_repeats, open_pairs
from memidx.store.folder import Folder
from memidx.texts import t
from memidx.types import Entry, Scope

_FOR_OUTDATED: tuple[Action, ...] = ("still-true", "edit", "archive")


def review(context: Context, scope: Scope | None) -> list[ReviewItem]:
    """Return the items by kind, the most pressing first. Raises ReadError, ProjectError."""
    folders = context.coverage(scope_or_both(scope)).near
    items = [item for folder in folders for item in _conflicts(context, folder)]
    if scope != "user" and not (context.actor.is_model and context.ignored):
        items += _all_outdated(context, must_check=False)
    for gather in (_similar, _lost, _full):
        items += [item for folder in folders for item in gather(context, folder)]
    return [_addressed(context, item) for item in items]


def outdated(context: Context) -> list[ReviewItem]:
    """Return the project's outdated facts. Raises ReadError if there are none, but not all were checked."""
    if not checkouts_of(context):
        raise ReadError(t("review.cannot_check", cause=t("outdated.no_repository")))
    return [_addressed(context, item) for item in _all_outdated(context, must_check=True)]


def _addressed(context: Context, item: ReviewItem) -> ReviewItem:
    """Return the item with handles that tell apart the entries of a repository's several memories."""
    entries = with_prefixes(context, list(item.entries))
    handles = {old.handle: new.handle for old, new in zip(item.entries, entries, strict=True)}
    return item._replace(id=item.id and handles[item.id], entries=tuple(entries))


def _all_outdated(context: Context, must_check: bool) -> list[ReviewItem]:
    """Check the facts now, and return an item for each outdated one that is in use."""
    items: list[ReviewItem] = []
    faults = []
    for checkout in checkouts_of(context).values():
        checked, folder = refresh(context, checkout), context.home.folder(checkout.memory_root)
        for fact in _in_use(context, folder):
            if fact in checked.gone:
                entry = _entry(context, folder, fact)._replace(marks=describe(checked.gone[fact]))
                reason = "; ".join(entry.marks)
                items.append(ReviewItem("outdated", entry.handle, "project", reason, (entry,), _FOR_OUTDATED))
        if checked.fault:
            faults.append(checked.fault)
    if faults:
        message = t("review.cannot_check", cause=" ".join(dict.fromkeys(faults)))
        if must_check and not items:
            raise ReadError(message)
        warnings.warn(message, MemidxWarning, stacklevel=1)
    return items


def _conflicts(context: Context, folder: Folder) -> Iterator[ReviewItem]:
    for dispute in find_disputes(_in_use(context, folder)):
        handle = _entry(context, folder, dispute.pending).handle
        sides = tuple(_entry(context, folder, fact) for fact in dispute.sides)
        actions: tuple[Action, ...]
        if dispute.others:
            reason, actions = t("review.conflict"), ("keep-a", "keep-b", "keep-both")
        else:
            reason, actions = t("review.conflict_alone"), ("keep-b", "archive")
        yield ReviewItem("conflict", handle, folder.scope, reason, sides, actions)


def _similar(context: Context, folder: Folder) -> Iterator[ReviewItem]:
    actions: tuple[Action, ...] = ("merge", "not-the-same", "archive")
    for group in group_repeats(open_pairs(folder, *context.home.documents(folder))):
        reason = t("review.similar" if len(group) == 2 else "review.similar_group")
        yield ReviewItem("similar", group[-1].handle, folder.scope, reason, group, actions)


def _lost(context: Context, folder: Folder) -> Iterator[ReviewItem]:
    for change in lost_changes(context.at(folder.project).alone()):
        if change.scope != folder.scope:
            continue
        fact = Fact(change.content or change.was or "", change.id, change.topic)
        entry = folder.entry(fact)._replace(line=0)  # it is on no line of the file
        reason = t(f"review.lost_{change.kind}", was=change.was)
        yield ReviewItem("lost", change.id, folder.scope, reason, (entry,), ("recover", "dismiss"))


def _full(context: Context, folder: Folder) -> Iterator[ReviewItem]:
    memory, budget = context.home.document(folder), context.home.budget(folder)
    if memory.size >= budget * NEARLY_FULL:
        reason = t("review.full", percent=100 * memory.size // budget, size=memory.size, limit=budget)
        if waiting := len(_in_use(context, folder)) - len(memory.facts):
            reason += " " + t("review.overflowed", count=waiting)
        spare = tuple(map(folder.entry, easiest_to_spare(memory)))
        yield ReviewItem("full", None, folder.scope, reason, spare, ("archive",) if spare else ())


def _in_use(context: Context, folder: Folder) -> list[Fact]:
    return [fact for fact in facts_in_use(*context.home.documents(folder)) if not context.is_withheld(fact)]


def _entry(context: Context, folder: Folder, fact: Fact) -> Entry:
    return folder.entry(fact, archived=fact.overflow and fact not in context.home.document(folder).facts)
