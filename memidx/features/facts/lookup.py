"""Finding the entry that an id or a handle names."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from memidx.arguments import scope_or_both
from memidx.context import Context
from memidx.core.code_lines import indented_below
from memidx.core.document import facts_in_use
from memidx.core.fact import Fact
from memidx.core.text import topic_key
from memidx.errors import AmbiguousError, ChangedError, NotFoundError, ReadError
from memidx.features.facts.presenting import for_reader
from memidx.features.projects.addresses import from_enclosing
from memidx.store.draft import Draft
from memidx.store.folder import Folder
from memidx.texts import t
from memidx.types import Entry, Scope


class Files(NamedTuple):
    """Where `folder_holding` looks for an entry."""

    archived: tuple[bool, ...]  # each as the argument that `Home.document` takes
    only_overflow: bool = False  # the archive's other entries do not count


IN_USE = Files((False, True), only_overflow=True)
ARCHIVE_ONLY = Files((True,))
BOTH_FILES = Files((False, True))


class _Match(NamedTuple):
    fact: Fact
    archived: bool


def folder_holding(
    context: Context,
    handle: str,
    scope: Scope | None,
    look_in: Files,
    prefer_pending: bool = False,
) -> tuple[Folder, bool]:
    """Return the one folder that has this entry, and whether the entry is in its archive.

    `look_in` is IN_USE, ARCHIVE_ONLY or BOTH_FILES. Raises NotFoundError, and
    AmbiguousError if both the project and the user have the id.
    """
    folders = context.coverage(scope_or_both(scope)).near
    found: dict[Folder, _Match] = {}
    for folder in folders:
        for archived in look_in.archived:
            for fact in context.home.document(folder, archived).named(handle):
                if archived and look_in.only_overflow and not fact.is_overflow_in_use:
                    continue
                if folder not in found or context.is_withheld(found[folder].fact):
                    found[folder] = _Match(fact, archived)
    if prefer_pending:
        found = {folder: match for folder, match in found.items() if match.fact.pending} or found
    if all(context.is_withheld(match.fact) for match in found.values()):
        named_files = (False,) if look_in.only_overflow else look_in.archived
        paths = (x.archive if archived else x.memory for x in folders for archived in named_files)
        raise NotFoundError(t("facts.not_found", id=handle, path=", ".join(paths)))
    # A withheld entry counts: a model that was told its id must not hit the other scope's by it.
    if len(found) > 1:
        places = "\n".join(
            f"  {folder.scope}: {_shown_content(context, match.fact)}" for folder, match in found.items()
        )
        raise AmbiguousError(t("facts.ambiguous", id=handle, places=places))
    folder, match = found.popitem()
    return folder, match.archived


def find_unchanged(draft: Draft, handle: str, seen: Entry | None, archived: bool = False) -> Fact:
    """Return the entry, provided that it still is as the caller has `seen` it.

    Raises ChangedError, NotFoundError, AmbiguousError.
    """
    fact = draft.find(handle, archived)
    now = draft.folder.entry(fact, archived or draft.is_overflow(fact))
    if seen and now._replace(line=seen.line, handle=seen.handle, marks=seen.marks) != seen:
        raise ChangedError(t("facts.changed", id=handle, now=fact.quoted, seen=seen.content))
    return fact


def check_scope_of_update(
    context: Context, handle: str | None, topic: str | None, scope: Scope | None
) -> None:
    """Raise AmbiguousError if an update might be meant for the other scope than the one that it would go to.

    Both scopes count from m001, so an id alone does not tell. `scope` is None if the caller gave none.
    """
    key = topic_key(topic)
    if key and not handle and scope != "user" and context.actor.is_model:
        _check_topic_is_not_above(context, key)
    if not handle and (scope or not context.actor.is_model):
        return
    named: dict[Scope, list[Fact]] = {}
    for folder in (x for x in context.coverage("both").near if x.project in (context.project, None)):
        with suppress(ReadError):
            memory, archive = context.home.documents(folder)
            if handle:
                facts = [*memory.named(handle), *(x for x in archive.named(handle) if x.is_overflow_in_use)]
            else:
                facts = [x for x in facts_in_use(memory, archive) if key and topic_key(x.topic) == key]
            if facts:
                named[folder.scope] = facts
    holders = [
        name
        for name, facts in named.items()
        if key and any(topic_key(x.topic) == key and not context.is_withheld(x) for x in facts)
    ]
    if holders and (scope or "project") not in holders:
        other = handle or named[holders[0]][0].handle
        raise AmbiguousError(t("facts.other_scope", id=other, topic=topic, scope=holders[0]))
    if scope is None and len(named) > 1 and holders != ["project"] and (handle or holders):
        places = "\n".join(f"  {name}: {_shown_content(context, facts[0])}" for name, facts in named.items())
        raise AmbiguousError(t("facts.ambiguous", id=handle or topic, places=places))


def _check_topic_is_not_above(context: Context, key: str) -> None:
    """Raise AmbiguousError if this project has no fact on the topic, but a memory above it has."""
    places = context.places()
    if len(places) < 2:
        return
    for place in places:
        with suppress(ReadError):
            facts = facts_in_use(*context.home.documents(context.home.folder(place.root)))
            same = [x for x in facts if topic_key(x.topic) == key and not context.is_withheld(x)]
            if same and place.root == context.project:
                return
            if same:
                named = (x._replace(alias=from_enclosing(context, place.root, x.own_handle)) for x in same)
                raise AmbiguousError(t("facts.which_one", facts=listed(named)))


def as_presented(
    context: Context, folder: Folder, facts: Iterable[Fact], quote: Callable[[Fact], str] = lambda x: x.quoted
) -> list[Fact]:
    """Return the entries for a reply, less the withheld, each with its `quote` and marks as its content."""
    presented = []
    for fact in facts:
        for entry in for_reader(context, [folder.entry(fact)]):
            content = " ".join([quote(fact), *(f"({mark})" for mark in entry.marks)])
            presented.append(fact._replace(content=content, alias=fact.own_handle))
    return presented


def listed(facts: Iterable[Fact]) -> str:
    """Return a line for each entry, with its handle, topic, area and text, for a reader to choose from."""
    lines = []
    for fact in facts:
        labels = ", ".join(filter(None, (fact.topic, fact.area and f"area:{fact.area}")))
        content = indented_below(" ".join(filter(None, (fact.under, fact.quoted))), "    ")
        lines.append(
            f"  {fact.own_handle} ({labels}): {content}" if labels else f"  {fact.own_handle}: {content}"
        )
    return "\n".join(lines)


def _shown_content(context: Context, fact: Fact) -> str:
    return t("facts.withheld") if context.is_withheld(fact) else fact.quoted
