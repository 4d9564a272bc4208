"""Reading and writing one scope's concept pages."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cached_property
from typing import Any

from memidx import limits
from memidx.core.masking import MASK, mask_secrets_dropped, secrets_in
from memidx.core.pages.delta import delta_between
from memidx.core.pages.page import Page, index_text
from memidx.errors import MemidxError, MemidxWarning, ReadError
from memidx.store import files
from memidx.store.draft import Draft, Fields
from memidx.store.folder import Folder
from memidx.store.forgotten_pages import page_hash
from memidx.store.home import Home
from memidx.store.journal_copy import JournalCopy, any_copy_of, copy_to_wipe
from memidx.store.page_copies import keep_page
from memidx.store.page_files import INDEX_NAME, page_paths, pages_directory
from memidx.store.page_reading import read_page

_LOCK_NAME = ".memidx-pages.lock"


class PageFolder:
    """One scope's pages, as listed when it was made. Raises ReadError."""

    def __init__(self, home: Home, folder: Folder) -> None:
        self.folder, self.directory = folder, pages_directory(home, folder)
        self.paths = page_paths(folder, self.directory)
        self._home = home

    @cached_property
    def copy(self) -> JournalCopy | None:
        """Where the pages' last texts are kept; None if git cannot discard these pages."""
        is_beside_facts = os.path.dirname(self.directory) == self.folder.directory
        return any_copy_of(self._home, self.folder) if is_beside_facts else None

    def kept_copy(self) -> JournalCopy | None:
        """Return the copy that may hold texts of these pages, even if they have left git since."""
        return copy_to_wipe(self._home, self.folder)

    def pages(self, warn: bool = True) -> Iterator[Page]:
        """Yield the pages by title. One that cannot be read is left out, with a warning if `warn` is set."""
        for _, path in sorted(self.paths.items()):
            try:
                yield read_page(self.folder, path, warn)
            except ReadError as error:
                if warn:
                    warnings.warn(str(error), MemidxWarning, stacklevel=1)

    def text(self, title: str) -> str | None:
        """Return the whole text of the page's file, or None if there is no such page. Raises ReadError."""
        return files.read_text(self.folder.guard(self.paths[title])) if title in self.paths else None

    def put(self, draft: Draft, title: str, text: str | None, old: str | None, **fields: Any) -> None:
        """Write or (None) remove a page whose text is `old`, and log it. Raises WriteError, ChangedError."""
        if text is None:
            self.remove(title)
            fields["wasHash"] = page_hash(old)  # a `forget` record names the others by their `hash`
        else:
            limits.check("file", len(text.encode()), limits.FILE_BYTES)
            path = self.paths.get(title) or os.path.join(self.directory, f"{title}.md")
            self.folder.write(path, text, replacing=old or "")
            self.paths[title] = path
        fields |= _way_back(old, text, draft.settings.sensitive_scan)
        draft.log("page", topic=title, hash=page_hash(text), **fields)
        if draft.settings.audit_enabled and self.copy and not secrets_in(title):
            with suppress(MemidxError):  # a sandbox may keep the home folder read-only
                keep_page(self.copy, draft, title, text, old)

    def remove(self, title: str) -> None:
        """Remove the page's file, if there is one, and log nothing. Raises WriteError."""
        if path := self.paths.pop(title, None):
            files.remove(self.folder.guard(path))

    def refresh_index(self) -> None:
        """Bring `_index.md` up to date. The caller holds the lock. Raises ReadError, WriteError."""
        path = os.path.join(self.folder.guard(self.directory), INDEX_NAME)
        # A cloned project's link must not have one of its other files overwritten.
        if not self.paths or (self.folder.project and os.path.islink(path)):
            files.remove(path)
        if self.paths and (text := index_text(self.pages(warn=False))) != files.read_text(path):
            self.folder.write(path, text)


@contextmanager
def changing_pages(home: Home, folder: Folder) -> Iterator[PageFolder]:
    """Yield the scope's pages for writing, and refresh `_index.md` afterwards.

    The caller holds the memory folder's lock. Raises MemidxError.
    """
    # Two homes may share one `wikiDir`, which the lock of neither one's memory folder covers.
    with nullcontext() if folder.project else files.locked(pages_directory(home, folder), name=_LOCK_NAME):
        page_folder = PageFolder(home, folder)
        yield page_folder
        try:
            for path in files.temporary_files(page_folder.directory):
                if path.endswith(".md.tmp"):  # a `wikiDir` may hold other programs' files too
                    files.remove(path)
            page_folder.refresh_index()
        except MemidxError as error:  # the pages themselves are stored by now
            warnings.warn(str(error), MemidxWarning, stacklevel=1)


def _way_back(old: str | None, new: str | None, scan: bool) -> Fields:
    """Return the journal's fields from which undo makes the old text.

    The whole text is masked, since a passage alone may no longer look like the secret that it is part of.
    """
    delta = delta_between(old, new)
    if not (scan and old and delta.lost):
        return {"was": delta.lost, "wasParts": delta.parts}
    masked_old = mask_secrets_dropped(old, new or "")
    # Side by side, the passages may show a secret that the page did not.
    if masked_old != old:
        delta = delta_between(masked_old, new)
    if secrets := secrets_in(delta.lost):
        for secret in secrets:
            masked_old = masked_old.replace(secret, MASK)
        delta = delta_between(masked_old, new)
    if masked_old == old:
        return {"was": delta.lost, "wasParts": delta.parts}
    # A masked record with no parts is an earlier version's, which kept too little to make the text from.
    return {"was": delta.lost, "wasParts": delta.parts or str(len(masked_old)), "masked": True}
