"""The actions that settle a review's items."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import zip_longest

from memidx.context import Context
from memidx.core.fact import Fact
from memidx.errors import InputError, ReadError
from memidx.features.changes import apply_change
from memidx.features.facts import editing
from memidx.features.facts.admission import fact_text
from memidx.features.facts.conflicts import resolve
from memidx.features.facts.lookup import BOTH_FILES, IN_USE, find_unchanged, folder_holding
from memidx.features.facts.saving import reject_if_invalid
from memidx.features.outdated.checking import check
from memidx.features.outdated.checkout import checkouts_of
from memidx.features.outdated.names import NONE_FOUND, names_in
from memidx.features.outdated.recording import with_names_found
from memidx.features.outdated.refreshing import refresh
from memidx.features.projects.addresses import address, without_prefix
from memidx.features.recovery.recovering import recover
from memidx.features.review.items import Action, ReviewItem
from memidx.features.review.repeats import open_pairs, pair_code
from memidx.store.draft import Draft
from memidx.texts import t
from memidx.types import Conflict, Entry, Result, Scope


def settle(context: Context, item: ReviewItem, action: Action, content: str | None) -> Result:
    """Take one of the item's actions. Raises InputError, and ChangedError if its entries have changed."""
    if action not in item.actions:
        raise InputError(t("review.no_such_action", action=action, actions=", ".join(item.actions)))
    entries = tuple(entry._replace(handle=without_prefix(entry.handle)) for entry in item.entries)
    item = item._replace(id=item.id and without_prefix(item.id), entries=entries)
    first, last = entries[0], entries[-1]
    context = (context if first.project in (context.project, None) else context.at(first.project)).alone()
    match action:
        case "still-true":
            return still_true(context, first.handle, first)
        case "edit":
            if content is None:
                raise InputError(t("review.needs_text"))
            return editing.edit(context, first.handle, item.scope, first, None, content=content)
        case "archive":
            return _archive(context, item)
        case "merge":
            return merge_facts(context, last.handle, first.handle, content, item.scope, (last, first))
        case "not-the-same":
            group = (last, *entries[:-1])
            return not_the_same(context, [entry.handle for entry in group], item.scope, group)
        case "recover" | "dismiss":
            name = f"user:{first.handle}" if item.scope == "user" else first.handle
            return recover(context, [name], dismiss=action == "dismiss")
        case "keep-a" | "keep-b" | "keep-both":
            pending = next(entry for entry in item.entries if entry.pending and entry.handle == item.id)
            others = tuple(entry for entry in item.entries if entry is not pending)
            seen = Conflict(pending.topic, pending, others, first, last)
            return resolve(context, pending.handle, action, item.scope, seen)


def still_true(context: Context, id: str, seen: Entry | None) -> Result:
    """Stop watching the names that the fact has lost. Raises ReadError if it cannot be checked."""
    context, id = address(context, id, "project")
    folder, archived = folder_holding(context, id, "project", BOTH_FILES)
    checkout = checkouts_of(context).get(folder.project)
    if checkout is None:
        raise ReadError(t("review.cannot_check", cause=t("outdated.no_repository")))
    refresh(context, checkout)  # so that the slow part of the work is not done under the lock

    def plan(draft: Draft) -> Result:
        old = find_unchanged(draft, id, seen, archived)
        checked = check(context, checkout, [old], thorough=False)
        if old not in checked.gone:
            if checked.fault:
                raise ReadError(t("review.cannot_check", cause=checked.fault))
            return Result("unchanged", old.id, t("review.not_outdated", id=old.handle))
        kept = [name for name in names_in(old.content, old.files) if name not in checked.gone[old]]
        codes = tuple(name.code for name in kept if name in checked.holders or name.code in old.found)
        new = old._replace(id=old.id or draft.new_id(), found=codes or (NONE_FOUND,))
        draft.log("update", new, old, reason="still true", archived=archived or None)
        draft.replace({old: new}, archived)
        return Result("updated", new.id, t("review.still_true_done", id=new.id))

    # These few bytes must not be refused by a memory that is full, when a review is most needed.
    result = apply_change(context, folder, plan, budgeted=False)
    refresh(context, checkout)
    return result


def not_the_same(
    context: Context, ids: Sequence[str], scope: Scope | None, seen: Sequence[Entry] = ()
) -> Result:
    """Note that the first two facts are both wanted, and so is each similar pair among them all."""
    return _change_together(context, ids, scope, seen, _plan_not_the_same, budgeted=False)


def merge_facts(
    context: Context,
    id: str,
    other: str,
    content: str | None,
    scope: Scope | None,
    seen: Sequence[Entry] = (),
) -> Result:
    """Make two facts one, under the id and topic of the first, in one step that `undo` takes back."""
    plan = partial(_plan_merge, context, None if content is None else fact_text(content))
    return _change_together(context, (id, other), scope, seen, plan, budgeted=True)


def _change_together(
    context: Context,
    ids: Sequence[str],
    scope: Scope | None,
    seen: Sequence[Entry],
    plan: Callable[[Draft, Sequence[Fact]], Result],
    budgeted: bool,
) -> Result:
    """Run a plan on facts in use in one memory. Raises InputError if two are one, or one is in a conflict."""
    refusal = InputError(t("review.not_together", ids=", ".join(ids)))
    addresses = [address(context, id, scope) for id in ids]
    context, handle = addresses[0]
    if any(other.context.project != context.project for other in addresses):
        raise refusal
    folder, _ = folder_holding(context, handle, scope, IN_USE)

    def plan_for_facts(draft: Draft) -> Result:
        facts = [find_unchanged(draft, x.handle, shown) for x, shown in zip_longest(addresses, seen)]
        if len(set(facts)) < len(facts) or any(fact.pending for fact in facts):
            raise refusal
        return plan(draft, facts)

    return apply_change(context, folder, plan_for_facts, budgeted=budgeted)


def _plan_not_the_same(draft: Draft, facts: Sequence[Fact]) -> Result:
    """Put each pair's code on one of its two facts, so that it goes when that fact does."""
    first, second, *others = facts
    pairs = [(first, second)]
    if others:
        by_content = {fact.content: fact for fact in facts}
        pairs += [
            (by_content[pair.newer.content], by_content[pair.older.content])
            for pair in open_pairs(draft.folder, draft.memory, draft.archive)
            if pair.newer.content in by_content and pair.older.content in by_content
        ]
    noted = {code for fact in facts for code in fact.unlike}
    changes: dict[Fact, Fact] = {}
    for old, other in pairs:
        if (code := pair_code(old.content, other.content)) not in noted:
            noted.add(code)
            new = changes.get(old, old)
            changes[old] = new._replace(id=new.id or draft.new_id(), unlike=(*new.unlike, code))
    for old, new in changes.items():
        draft.log_in_use("update", new, old, reason="not the same")
    draft.change_in_use(changes)
    *most, last = (fact.handle for fact in facts)
    told = t("review.not_the_same_done", ids=", ".join(most), last=last)
    return Result("updated" if changes else "unchanged", changes.get(first, first).id, told)


def _plan_merge(context: Context, content: str | None, draft: Draft, facts: Sequence[Fact]) -> Result:
    old, dropped = facts
    files = tuple(dict.fromkeys(old.files + dropped.files))
    new = old._replace(content=old.content if content is None else content, files=files)
    if new.content != old.content and (refusal := reject_if_invalid(draft, new, [new.content])):
        return refusal
    new = with_names_found(context, draft.folder, new._replace(id=old.id or draft.new_id()), old)
    draft.log_in_use("delete", None, dropped, reason=f"merged into {new.id}")
    if new != old:
        draft.log_in_use("update", new, old)
    draft.change_in_use({dropped: None, old: new})
    told = t("review.merged", id=new.id, content=new.content, other=dropped.handle, was=dropped.quoted)
    return Result("updated", new.id, told)


def _archive(context: Context, item: ReviewItem) -> Result:
    """Archive all the facts that would make room, or else the item's first fact as no longer true."""
    if item.kind != "full":
        entry = item.entries[0]
        return editing.archive(context, entry.handle, item.scope, True, item.kind, entry)
    last_first = sorted(item.entries, key=lambda x: -x.line)  # a parent would take its children along
    results = [editing.archive(context, x.handle, item.scope, False, None, x) for x in last_first]
    return Result("archived", None, " ".join(result.message for result in reversed(results)))
