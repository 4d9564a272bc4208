"""Saving a fact."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from memidx.arguments import check_choice
from memidx.context import Context
from memidx.core.conflicts import settled
from memidx.core.document import Document
from memidx.core.fact import Fact
from memidx.core.placement import add_by_topic
from memidx.core.text import fact_hash, fact_key, topic_key
from memidx.errors import InputError, ReadError
from memidx.features.changes import apply_change
from memidx.features.facts.admission import (
    Decision,
    decide,
    fact_text,
    one_line,
    rejection_reason,
)
from memidx.features.facts.lookup import as_presented, check_scope_of_update, listed
from memidx.features.facts.neighbours import note_on_neighbours
from memidx.features.facts.overflow import move_to_overflow
from memidx.features.facts.paths import stored_paths
from memidx.features.outdated.recording import with_names_found
from memidx.store.discovery import git_top_level
from memidx.store.draft import Draft
from memidx.store.files import read_plain
from memidx.store.folder import JOURNAL_NAME, Folder
from memidx.texts import t
from memidx.types import Mode, Result, Scope


class _Request(NamedTuple):
    """A save as it was asked for."""

    new: Fact  # with its content, topic, date, section, area and files
    mode: Mode
    target: str | None  # the id that an update names
    reason: str | None
    budget: int
    context: Context


def save(
    context: Context,
    topic: str,
    content: str,
    mode: Mode,
    scope: Scope | None,
    id: str | None,
    section: str | None,
    area: str | None,
    reason: str | None,
    files: Iterable[str] = (),
) -> Result:
    """Save one fact, dated today; in the project's memory if no scope is given.

    Raises InputError for an argument that cannot be used, and AmbiguousError if an update needs its scope.
    """
    check_choice("mode", mode, Mode)
    scope_is_given, scope = scope is not None, scope or "project"
    check_choice("scope", scope, Scope)
    if id and mode != "update":
        raise InputError(t("facts.id_needs_update"))
    folder = context.folder(scope)
    new = Fact(
        fact_text(content),
        topic=one_line(topic),
        at=date.today().isoformat(),
        section=one_line(section),
        area=one_line(area) if scope == "project" else None,
        files=stored_paths(files, folder.project),
    )
    if mode == "update":
        check_scope_of_update(context, id, new.topic, scope if scope_is_given else None)
    request = _Request(new, mode, id, one_line(reason), context.home.budget(folder), context)
    saved = apply_change(context, folder, lambda draft: _plan_save(draft, request))
    if saved.action == "rejected":
        return saved
    if scope == "project" and context.project != context.identity:
        saved = _with_notes(saved, [t("projects.on_branch")])
    if saved.action != "deduped":
        stored = new._replace(id=saved.id, pending=saved.action == "conflicted")
        with suppress(ReadError):  # the fact is stored, whatever has happened to the files since
            if neighbours := note_on_neighbours(context, folder, stored):
                return saved._replace(message=f"{saved.message}\n{neighbours}")
    return saved


def reject_if_invalid(draft: Draft, fact: Fact, texts: Iterable[str | None]) -> Result | None:
    """Journal and return the refusal of a blank entry, or of a secret among `texts`; None if all is well."""
    texts, scan = list(texts), draft.settings.sensitive_scan
    fault = rejection_reason(fact.content, texts, scan)
    if scan and (fact.content in texts or fact.topic in texts) and fact.quoted != fact.content:
        fault = "secret"
    if fault is None:
        return None
    draft.log("reject", topic=fact.topic, reason="blank" if fault == "blank" else "secret")
    return Result("rejected", None, t(f"facts.{fault}"))


def _plan_save(draft: Draft, request: _Request) -> Result:
    """Add the new fact, or dedupe, update or freeze it, as the mode and the topic's entries require.

    Raises NotFoundError if the request names an id that is not there.
    """
    new, mode, reason = request.new, request.mode, request.reason
    brought = (new.content, new.topic, new.section, new.area, reason, *new.files)
    if refusal := reject_if_invalid(draft, new, brought):
        return refusal
    target = draft.find(request.target) if request.target else None
    decision = decide(draft.in_use(), new, mode, target, draft.actor.is_model)
    if decision.action == "unclear":
        choices = as_presented(request.context, draft.folder, decision.existing)
        return Result("rejected", None, t("facts.which_one", facts=listed(choices)))
    if decision.action == "deduped":
        return _plan_repeat(draft, request, decision.existing[0])
    if decision.action == "thawed":
        return _plan_thaw(draft, request, decision.existing[0])
    if decision.action == "updated":
        return _plan_update(draft, request, decision)
    return _plan_add(draft, request, decision)


def _plan_repeat(draft: Draft, request: _Request, twin: Fact) -> Result:
    """Change nothing but the twin's files: an update sets them, and any other save adds to them."""
    new = request.new
    files = (
        new.files if request.mode == "update" and new.files else tuple(dict.fromkeys(twin.files + new.files))
    )
    if files != twin.files and not twin.pending:
        changed = twin._replace(id=twin.id or draft.new_id(), files=files)
        result = Result("updated", changed.id, t("facts.files_added", id=changed.id, files=", ".join(files)))
        return _with_notes(result, _store(draft, request, changed, twin, ()))
    if not _git_tracks_journal(draft.folder):  # or saying nothing new would leave a dirty tree
        twin_hash = fact_hash(twin.topic, twin.content)
        draft.log("dedupe", id=twin.id, topic=twin.topic, hash=twin_hash, mode=request.mode)
    if twin.pending:
        told = "facts.deduped_pending"
    elif topic_key(twin.topic) == topic_key(new.topic):
        told = "facts.deduped"
    else:
        told = "facts.deduped_elsewhere"
    return Result("deduped", twin.id, t(told, id=twin.own_handle))


def _git_tracks_journal(folder: Folder) -> bool:
    """Tell whether the folder is in a repository, and its own `.gitignore` lets the journal in."""
    if not git_top_level(folder.directory):
        return False
    return JOURNAL_NAME not in read_plain(folder.path(".gitignore")).split()


def _plan_thaw(draft: Draft, request: _Request, frozen: Fact) -> Result:
    """Put a frozen entry in use, as if it had been appended at first."""
    thawed = settled(frozen)._replace(files=tuple(dict.fromkeys(frozen.files + request.new.files)))
    outcome = {"action": "keep-both", "keep": ",".join((*frozen.conflict_with, frozen.handle)), "drop": ""}
    draft.log_in_use("resolve", thawed, frozen, mode=request.mode, reason=request.reason, **outcome)
    before = draft.memory
    draft.change_in_use({frozen: thawed})
    result = Result("created", thawed.id, t("facts.thawed", id=thawed.id))
    return _with_notes(result, _overflow_if_full(draft, request, thawed, before))


def _plan_update(draft: Draft, request: _Request, decision: Decision) -> Result:
    """Replace the entry that the decision names, and remove those that it drops."""
    old = decision.existing[0]
    repeats = [x for x in decision.dropped if fact_key(x.content) == fact_key(request.new.content)]
    files = request.new.files or tuple(dict.fromkeys(path for x in (old, *repeats) for path in x.files))
    new = _corrected(draft, old, request.new)._replace(files=files)
    result = Result("updated", new.id, t("facts.updated", id=new.id, was=old.quoted))
    return _with_notes(result, _store(draft, request, new, old, decision.dropped))


def _plan_add(draft: Draft, request: _Request, decision: Decision) -> Result:
    """Add a new entry, frozen if the decision names entries that it contradicts."""
    others = tuple(dict.fromkeys(fact.handle for fact in decision.existing))
    section = draft.memory.section_named(request.new.section)
    new = request.new._replace(id=draft.new_id(), section=section, pending=bool(others), conflict_with=others)
    shown = {x.alias: x.content for x in as_presented(request.context, draft.folder, decision.existing)}
    handles = (fact.own_handle for fact in decision.existing)
    in_use = "; ".join(f"{handle}: {shown.get(handle, t('facts.withheld'))}" for handle in handles)
    told = t(f"facts.{decision.action}", id=new.id, scope=t(f"facts.{draft.folder.scope}"), others=in_use)
    return _with_notes(
        Result(decision.action, new.id, told), _store(draft, request, new, None, decision.dropped)
    )


def _with_notes(result: Result, notes: Iterable[str]) -> Result:
    return result._replace(message=" ".join([result.message, *notes]))


def _corrected(draft: Draft, old: Fact, new: Fact) -> Fact:
    """Return the old entry with the new text and date. It keeps its id, place and area."""
    return old._replace(
        content=new.content,
        id=old.id or draft.new_id(),
        topic=new.topic or old.topic,
        at=new.at,
        area=old.area or new.area,
    )


def _store(
    draft: Draft, request: _Request, new: Fact, old: Fact | None, dropped: Sequence[Fact]
) -> list[str]:
    """Put `new` in the place of `old`, or add it, and remove the `dropped`. Return the reply's notes."""
    new = with_names_found(request.context, draft.folder, new, old)
    before, fields = draft.memory, {"mode": request.mode, "reason": request.reason}
    for fact in dropped:
        draft.log_in_use("delete", None, fact, **fields)
    notes = [t("facts.dropped", id=x.id, content=new.content if x.pending else x.quoted) for x in dropped]
    changes: dict[Fact, Fact | None] = dict.fromkeys(dropped)
    if old:
        draft.log_in_use("update", new, old, **fields)
        draft.change_in_use(changes | {old: new})
        return notes + _overflow_if_full(draft, request, new, before)
    fields["with"] = ",".join(new.conflict_with) or None
    draft.log("conflict" if new.pending else "save", new, **fields)
    draft.change_in_use(changes)
    without = draft.memory
    draft.memory = add_by_topic(draft.started(archived=False), [new], new.section).document
    if overflowed := _overflow_if_full(draft, request, new, before):
        draft.memory = without  # and so without a heading that was added for it
    return notes + overflowed


def _overflow_if_full(draft: Draft, request: _Request, saved: Fact, before: Document) -> list[str]:
    """Move a model's entry to the archive if MEMORY.md outgrew its budget by it, and return a note if so."""
    if not draft.actor.is_model or draft.memory.size <= max(before.size, request.budget):
        return []
    return [move_to_overflow(draft, saved, request.budget)]
