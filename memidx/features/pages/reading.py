"""Finding a page by its title or an alias, and listing the pages."""

import warnings
from collections.abc import Sequence
from difflib import get_close_matches

from memidx import limits
from memidx.context import Context
from memidx.core.pages.page import Page
from memidx.core.text import normalize_text
from memidx.errors import MemidxWarning, NotFoundError, ReadError
from memidx.features.pages.links import page_named, with_backlinks
from memidx.features.pages.page_folder import PageFolder
from memidx.store.page_files import remembered_page_paths
from memidx.store.page_reading import read_page
from memidx.texts import t
from memidx.types import ReadScope


def show_page(context: Context, title: str, scope: ReadScope) -> Page:
    """Return the page with this title or alias. The NotFoundError names titles that are close."""
    limits.check("query", len(title), limits.QUERY_CHARS)
    page_folders = _page_folders(context, scope)
    pages = with_backlinks([page for page_folder in page_folders for page in page_folder.pages(warn=False)])
    found = page_named(pages, title)
    for page_folder in page_folders:  # only this page's faults matter here
        if path := page_folder.paths.get(found.title if found else title):
            read_page(page_folder.folder, path)
            break
    if found:
        return found
    titles = {normalize_text(name): page.title for page in pages for name in (page.title, *page.aliases)}
    near = dict.fromkeys(titles[name] for name in get_close_matches(normalize_text(title), titles, 5, 0.4))
    hint = " " + t("pages.near", titles=", ".join(f'"{name}"' for name in near)) if near else ""
    raise NotFoundError(t("pages.not_found", title=title) + hint)


def list_pages(context: Context, scope: ReadScope) -> Sequence[Page]:
    """Return the scope's pages, each with the titles of those that link to it."""
    return with_backlinks(
        [page for page_folder in _page_folders(context, scope) for page in page_folder.pages()]
    )


def _page_folders(context: Context, scope: ReadScope) -> Sequence[PageFolder]:
    """List each covered folder's pages. A failure is a warning, unless only that folder was asked for."""
    page_folders = []
    for folder in context.folders(scope):
        try:
            page_folder = PageFolder(context.home, folder)
            if context.actor.is_model:
                page_folder.paths = remembered_page_paths(context.home, folder)
            page_folders.append(page_folder)
        except ReadError as error:
            if scope == folder.scope:
                raise
            warnings.warn(str(error), MemidxWarning, stacklevel=1)
    return page_folders
