"""Every text that a page has had, so that it can be forgotten everywhere."""

import os
from typing import NamedTuple

from memidx.core.pages.quotations import quotations_of
from memidx.core.pages.titles import file_key
from memidx.features.pages.page_folder import PageFolder
from memidx.store import git, journal
from memidx.store.page_copies import kept_versions


class PastTexts(NamedTuple):
    """What is known of a page's texts."""

    whole: list[str]  # its file's, those in commits, and the last saved
    parts: list[str]  # the lines that changes removed

    def quotations(self) -> set[str]:
        """Return the passages by which a conversation that quotes the page is recognised."""
        return {passage for text in {*self.whole, *self.parts} for passage in quotations_of(text)}


def titles_ever_used(page_folder: PageFolder) -> list[str]:
    """Return the titles of the folder's pages, and of those that it has had. Raises ReadError."""
    copy = page_folder.kept_copy()
    records = [*journal.read(page_folder.folder).records, *(kept_versions(copy) if copy else ())]
    return [*page_folder.paths, *(x.topic for x in records if x.op == "page" and x.topic)]


def texts_ever_had(page_folder: PageFolder, title: str) -> PastTexts:
    """Return the page's texts in its file, in git, in the journal and beside its copy. Raises ReadError."""
    folder, whole = page_folder.folder, [page_folder.text(title)]
    if folder.project:
        name = os.path.basename(page_folder.paths.get(title, f"{title}.md"))
        path = os.path.relpath(os.path.join(page_folder.directory, name), folder.project)
        whole += git.committed_texts(folder.project, path)
    if copy := page_folder.kept_copy():
        whole += [record.text for record in kept_versions(copy, title)]
    # As the lines are in the file: `journal.read` would hide those that a new marker covers.
    records = journal.parse_lines(journal.lines(folder))
    parts = [x.was for x in records if x.op == "page" and file_key(x.topic or "") == file_key(title)]
    return PastTexts([text for text in whole if text is not None], list(filter(None, parts)))
