"""What only the person does to a page: rewriting its whole text, deleting it, and forgetting it."""

from collections.abc import Callable, Iterable
from datetime import date
from typing import Any

from memidx.arguments import scope_or_both
from memidx.context import Context
from memidx.core.fingerprints import is_telling
from memidx.core.journal.records import BLANKED, Record, parse_fields, timestamp, title_hash
from memidx.core.masking import mask_secrets
from memidx.core.pages import front_matter
from memidx.core.pages.page import Page, edited_text, parse_page
from memidx.core.pages.titles import file_key
from memidx.errors import AmbiguousError, ChangedError, NotFoundError
from memidx.features.changes import apply_change
from memidx.features.facts.admission import rejection_reason
from memidx.features.pages.page_folder import PageFolder, changing_pages
from memidx.features.pages.past_texts import texts_ever_had, titles_ever_used
from memidx.features.pages.saving import check_page_text
from memidx.store import files, journal
from memidx.store.draft import Draft
from memidx.store.folder import Folder
from memidx.store.forget_markers import write_markers
from memidx.store.forgotten_pages import page_hash
from memidx.store.journal_copy import copy_of
from memidx.store.page_copies import drop_versions
from memidx.store.reconcile import wipe_other_worktrees
from memidx.store.removals import blank_texts
from memidx.texts import t
from memidx.types import Result, Scope


def edit_page(context: Context, title: str, content: str, scope: Scope | None, seen: Page | None) -> Result:
    """Replace all of a page's text, as in an editor. Raises ChangedError if it is no longer as `seen`."""
    check_page_text(title, content)

    def edit(draft: Draft, page_folder: PageFolder, title: str, old: str) -> Result:
        old_lines = set(old.splitlines())
        typed = "\n".join(line for line in content.splitlines() if line not in old_lines)
        if fault := rejection_reason(content, [typed], draft.settings.sensitive_scan):
            return Result("rejected", None, t(f"facts.{fault}"))
        if front_matter.parse(front_matter.split(old)[0]) is None:
            return Result("rejected", None, t("pages.broken_save", path=page_folder.paths[title]))
        text = edited_text(old, title, content, date.today().isoformat())
        if text == old:
            return _result("unchanged", draft, title)
        page_folder.put(draft, title, text, old)
        return _result("updated", draft, title)

    return _change_page(context, title, scope, seen, edit)


def delete_page(context: Context, title: str, scope: Scope | None, seen: Page | None) -> Result:
    """Remove a page's file. It is refused if the journal would mask the text, as undo could not return it."""

    def delete(draft: Draft, page_folder: PageFolder, title: str, old: str) -> Result:
        if draft.settings.sensitive_scan and mask_secrets(old) != old:
            return Result("rejected", None, t("pages.delete_masked", title=title))
        page_folder.put(draft, title, None, old)
        return _result("deleted", draft, title)

    return _change_page(context, title, scope, seen, delete)


def forget_page(context: Context, title: str, scope: Scope | None) -> Result:
    """Delete a page for good, and wipe every text that it has had from the journal, turns and index."""

    def plan(draft: Draft) -> Result:
        with changing_pages(context.home, folder) as page_folder:
            texts = texts_ever_had(page_folder, title)
            # The journal goes last: until then it knows the texts, so a run that failed can be repeated.
            _blank_in_turns(context, folder, texts.quotations())
            if copy := page_folder.kept_copy():
                drop_versions(copy, title)
            hashes = _wipe_records(folder, title) | {title_hash(title), *map(page_hash, texts.whole)}
            if title in page_folder.paths:
                page_folder.remove(title)
        cover = Record("forget", timestamp(), hashes=",".join(sorted(filter(None, hashes))))
        draft.log("forget", topic=title, hashes=cover.hashes)
        result = _result("forgotten", draft, title)
        if copy_of(context.home, folder) is None:
            return result
        write_markers(folder, [cover])
        return result._replace(message=f"{result.message} {t('history.commit_marker')}")

    folder, title = _find_title(
        context, title, scope, lambda x: titles_ever_used(PageFolder(context.home, x))
    )
    try:
        result = apply_change(context, folder, plan, allow_unmerged=True)
        wipe_other_worktrees(context.home, folder)
        return result
    finally:
        context.index.discard()


def _blank_in_turns(context: Context, folder: Folder, quotations: set[str]) -> None:
    """Wipe a page's passages from the conversations; a project's short ones only from that project's."""
    short = {text for text in quotations if folder.project and not is_telling(text)}
    blank_texts(context.home, quotations - short, t("history.blank"))
    blank_texts(context.home, short, t("history.blank"), only=context.identity)


def _change_page(
    context: Context,
    title: str,
    scope: Scope | None,
    seen: Page | None,
    change: Callable[[Draft, PageFolder, str, str], Result],
) -> Result:
    """Find the page, and under the lock call `change` with its own title and its file's text.

    Raises NotFoundError, AmbiguousError, and ChangedError if the page is gone or differs from `seen`.
    """
    if seen:
        folder = context.folder(scope or seen.scope)
    else:
        folder, title = _find_title(context, title, scope, lambda x: PageFolder(context.home, x).paths)

    def plan(draft: Draft) -> Result:
        with changing_pages(context.home, folder) as page_folder:
            old = page_folder.text(title)
            if old is None or (seen and not _is_as_seen(old, page_folder.paths[title], seen)):
                raise ChangedError(t("pages.changed_meanwhile", title=title))
            return change(draft, page_folder, title, old)

    return apply_change(context, folder, plan, allow_unmerged=True)


def _is_as_seen(text: str, path: str, seen: Page) -> bool:
    now, _ = parse_page(text, seen.title, seen.project, path)
    return now == seen._replace(backlinks=())


def _find_title(
    context: Context, title: str, scope: Scope | None, titles_in: Callable[[Folder], Iterable[str]]
) -> tuple[Folder, str]:
    """Return the one folder that has this title in any case, and its spelling there. An alias does not count.

    Raises NotFoundError, and AmbiguousError if both scopes have it.
    """
    found = []
    for folder in context.folders(scope_or_both(scope)):
        if same := [name for name in titles_in(folder) if file_key(name) == file_key(title)]:
            found.append((folder, title if title in same else same[0]))
    if not found:
        raise NotFoundError(t("pages.no_title", title=title))
    if len(found) > 1:
        raise AmbiguousError(t("pages.in_both", title=title))
    return found[0]


def _wipe_records(folder: Folder, title: str) -> set[str | None]:
    """Blank the texts in the page's records, and return the hashes by which another clone knows those."""

    def is_of_page(op: str, topic: str | None) -> bool:
        return op == "page" and file_key(topic or "") == file_key(title)

    def blank(fields: dict[str, Any]) -> dict[str, Any]:
        if not is_of_page(fields["op"], fields.get("topic")):
            return fields
        kept = {key: value for key, value in fields.items() if key not in BLANKED}
        return {"at": fields.get("at"), "op": "page", "forgotten": True} | kept

    def wipe(line: bytes) -> bytes:
        is_torn_page = b'"op":"page"' in line and parse_fields(line) is None
        return b"" if is_torn_page else journal.blanked(line, blank)

    records = [x for x in journal.read(folder).records if is_of_page(x.op, x.topic)]
    journal.rewrite(folder, wipe)
    files.remove(files.temporary_path(folder.guard(folder.journal)))
    return {text_hash for record in records for text_hash in (record.hash, record.was_hash)}


def _result(action: str, draft: Draft, title: str) -> Result:
    return Result(action, title, t(f"pages.{action}", title=title, scope=t(f"facts.{draft.folder.scope}")))
