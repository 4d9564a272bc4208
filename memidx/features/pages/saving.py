"""Saving a page, and taking a save back."""

from collections.abc import Iterable, Sequence
from datetime import date
from unicodedata import normalize

from memidx import limits
from memidx.arguments import check_choice
from memidx.context import Context
from memidx.core.journal.records import Record
from memidx.core.masking import holds_mask, mask_secrets
from memidx.core.pages import front_matter
from memidx.core.pages.delta import Delta, old_text
from memidx.core.pages.page import Domain, Revision, revised_text
from memidx.core.pages.titles import file_key, title_fault
from memidx.errors import ChangedError, InputError
from memidx.features.changes import apply_change
from memidx.features.facts.admission import one_line, rejection_reason
from memidx.features.pages.page_folder import PageFolder, changing_pages
from memidx.store.draft import Draft
from memidx.store.forgotten_pages import page_hash
from memidx.store.home import Home
from memidx.store.page_files import remembered_page_paths
from memidx.texts import t
from memidx.types import Result, Scope


def save_page(
    context: Context, title: str, content: str, domain: Domain, aliases: Iterable[str], scope: Scope | None
) -> Result:
    """Create or revise a page. Raises InputError for an argument that cannot be used."""
    check_choice("domain", domain, Domain)
    scope = scope or default_page_scope(context, domain)
    check_choice("scope", scope, Scope)
    check_page_text(title, content)
    names = list(filter(None, map(one_line, [aliases] if isinstance(aliases, str) else aliases)))
    limits.check("aliases", len(names), limits.ALIASES)
    source = context.actor.session and one_line(f"session/{context.actor.session}"[: limits.LABEL_CHARS])
    new = Revision(title, content, domain, date.today().isoformat(), names, source)
    return apply_change(
        context,
        context.folder(scope),
        lambda draft: _plan_save(context.home, draft, new),
        allow_unmerged=True,
    )


def check_page_text(title: str, content: str) -> None:
    """Raise InputError if the content is too long, or either text is not Unicode."""
    limits.check("page", len(content), limits.PAGE_CHARS)
    try:
        (title + content).encode()
    except UnicodeEncodeError:
        raise InputError(t("facts.not_unicode")) from None


def reindex_pages(context: Context, scope: Scope) -> int:
    """Write the scope's `_index.md` anew, and count its pages."""
    check_choice("scope", scope, Scope)
    folder = context.folder(scope)
    if not PageFolder(context.home, folder).paths:
        return 0
    with folder.locked(), changing_pages(context.home, folder) as page_folder:
        folder.write_gitignore()
        return len(page_folder.paths)


def default_page_scope(context: Context, domain: Domain) -> Scope:
    """Return the scope in which a page of this domain is saved when none is given."""
    return "user" if domain == "persona" or context.settings.wiki_dir else "project"


def undo_page_changes(home: Home, draft: Draft, records: Sequence[Record]) -> list[str]:
    """Undo the journal's `page` records, all or none, and return a note on each page that lacks a secret.

    Raises ChangedError, saying why it cannot.
    """
    with changing_pages(home, draft.folder) as page_folder:
        titles = {mask_secrets(title): title for title in page_folder.paths}  # as the journal spells them
        changes = {titles.get(record.topic or "", record.topic or ""): record for record in records}
        now = {title: page_folder.text(title) for title in changes}
        before = {title: _text_before(record, title, now[title]) for title, record in changes.items()}
        for title, text in before.items():
            page_folder.put(draft, title, text, now[title])
    masked = (title for title, record in changes.items() if record.masked and holds_mask(record.was or ""))
    return [t("pages.back_masked", title=title) for title in masked]


def _text_before(record: Record, title: str, now: str | None) -> str | None:
    """Return the page's text before the record's change; None if it was made by it. Raises ChangedError."""
    if page_hash(now) != record.hash or (now is None and title_fault(title)):
        raise ChangedError(t("pages.changed_since", title=title))
    if record.masked and record.was_parts is None and holds_mask(record.was or ""):
        raise ChangedError(t("pages.was_masked", title=title))
    try:
        return old_text(Delta(record.was, record.was_parts), now)
    except ValueError:
        raise ChangedError(t("pages.bad_record", title=title)) from None


def _plan_save(home: Home, draft: Draft, new: Revision) -> Result:
    """Write the page and log it in the draft, or return why it is rejected.

    Raises ReadError, WriteError, and ChangedError if an editor saved the page meanwhile.
    """
    if fault := rejection_reason(
        new.content, (new.title, new.content, *new.aliases), draft.settings.sensitive_scan
    ):
        draft.log(
            "reject", topic=new.title[: limits.LABEL_CHARS], reason="blank" if fault == "blank" else "secret"
        )
        return Result("rejected", None, t(f"facts.{fault}"))
    with changing_pages(home, draft.folder) as page_folder:
        # Else a revision would carry a forgotten text on, in the page and in the journal.
        for title in page_folder.paths.keys() - remembered_page_paths(home, draft.folder).keys():
            page_folder.remove(title)
        existing = next(
            (title for title in page_folder.paths if file_key(title) == file_key(new.title)), None
        )
        if existing and new.title not in page_folder.paths:
            if normalize("NFC", existing) != normalize("NFC", new.title):
                return Result("rejected", None, t("pages.title_case", title=existing))
            new = new._replace(title=existing)
        if not existing and (why := title_fault(new.title)):
            return Result("rejected", None, t("pages.bad_title", why=why))
        old = page_folder.text(new.title)
        if old and front_matter.parse(front_matter.split(old)[0]) is None:
            return Result("rejected", None, t("pages.broken_save", path=page_folder.paths[new.title]))
        text = revised_text(old or "", new)
        action = "unchanged"
        if text != old:
            action = "created" if old is None else "updated"
            page_folder.put(draft, new.title, text, old)
    scope = t(f"facts.{draft.folder.scope}")
    return Result(action, new.title, t(f"pages.{action}", title=new.title, scope=scope))
