"""Finding the changes to pages that git has discarded, and making them again."""

from typing import NamedTuple

from memidx.core.journal.records import Forgotten, Record, split_commas
from memidx.core.masking import with_secrets_of
from memidx.core.pages.titles import file_key
from memidx.errors import ChangedError
from memidx.features.pages.page_folder import PageFolder, changing_pages
from memidx.store.draft import Draft
from memidx.store.forget_markers import read_markers
from memidx.store.forgotten_pages import page_hash
from memidx.store.git_history import PageHistory, PageVersion
from memidx.store.home import Home
from memidx.store.journal_copy import JournalCopy
from memidx.store.page_copies import kept_versions
from memidx.texts import t


class LostPage(NamedTuple):
    """A page's last change, which its file no longer shows."""

    record: Record
    title: str  # as the file spells it, if there is one
    now: str | None  # the file's text

    @property
    def handle(self) -> str:
        """The name by which `recover` knows it."""
        return f"{self.title}.md"

    @property
    def key(self) -> str:
        """Names the change for good, and holds no text."""
        return f"{self.record.at}:page:{self.record.hash}"


def lost_pages(home: Home, copy: JournalCopy) -> list[LostPage]:
    """Return the lost changes to pages, oldest first. Git runs only if a file differs. Raises ReadError."""
    records = [record for record in kept_versions(copy) if not copy.is_from_sibling(record)]
    if not records:
        return []
    page_folder = PageFolder(home, copy.folder)
    forgotten = Forgotten([*copy.forgets(), *read_markers(copy.folder)])
    titles = {file_key(title): title for title in page_folder.paths}
    absent = []
    for record in sorted(records, key=lambda record: record.at or ""):
        title = titles.get(file_key(record.topic or ""), record.topic or "")
        if page_hash(now := page_folder.text(title)) != record.hash and not forgotten.covers(record):
            absent.append(LostPage(record, title, now))
    if not absent or not (history := PageHistory(copy.folder)).works:
        return []
    versions = history.versions(page.title for page in absent)
    return [page for page in absent if _is_lost(page, versions.get(page.title, []), history)]


def _is_lost(page: LostPage, versions: list[PageVersion], history: PageHistory) -> bool:
    """Tell whether the file is gone or as it was before, and no commit has the change or builds on it."""
    record = page.record
    later = [x for x in versions if history.is_later(x.commit, record)]
    earlier = {None, *split_commas(record.hashes), *(page_hash(x.text) for x in versions if x not in later)}
    if page_hash(page.now) not in earlier:
        return False
    return not any(
        page_hash(x.text) == record.hash or (page_hash(x.text) not in earlier and history.is_own(x.commit))
        for x in later
    )


def recover_pages(home: Home, draft: Draft, pages: list[LostPage]) -> list[str]:
    """Make the changes again, and return a note on each page that lacks a secret. Raises MemidxError."""
    notes = []
    with changing_pages(home, draft.folder) as page_folder:
        for page in pages:
            if page_hash(page_folder.text(page.title)) not in (page_hash(page.now), page.record.hash):
                raise ChangedError(t("pages.changed_meanwhile", title=page.title))
        for page in pages:
            record, text = page.record, page.record.text
            if text and record.masked:
                if page_hash(filled := with_secrets_of(page.now or "", text)) == record.hash:
                    text = filled
                else:
                    notes.append(t("pages.back_masked", title=page.title))
            page_folder.put(draft, page.title, text, page_folder.text(page.title), action="recovered")
    return notes
