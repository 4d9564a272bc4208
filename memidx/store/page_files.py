"""Where a scope's concept pages are. Every search asks, so this imports little."""

import os

from memidx.core.text import encodable
from memidx.store.files import read_error
from memidx.store.folder import CONFLICTS_NAME, Folder
from memidx.store.home import Home

PAGES_FOLDER = "knowledge"
INDEX_NAME = "_index.md"


def pages_directory(home: Home, folder: Folder) -> str:
    """Return the path of the folder that holds this scope's pages."""
    if folder.project:
        return folder.path(PAGES_FOLDER)
    settings = home.settings()
    return (
        home.inside(settings.wiki_dir)
        if settings.wiki_dir
        else home.inside(settings.dir, "memory", "knowledge")
    )


def page_paths(folder: Folder, directory: str) -> dict[str, str]:
    """Return each page's path by title, sorted. Raises ReadError."""
    if not os.access(directory, os.F_OK):  # true of most projects, and much cheaper than an exception
        return {}
    try:
        with os.scandir(folder.guard(directory)) as entries:
            files = [
                x for x in entries if _is_page_name(x.name) and x.is_file() and not _holds_facts(folder, x)
            ]
    except OSError as error:
        raise read_error(directory, error) from error
    return dict(sorted((file.name[:-3], file.path) for file in files))


def remembered_page_paths(home: Home, folder: Folder) -> dict[str, str]:
    """Return `page_paths`, less the forgotten pages that git has brought back. Raises ReadError."""
    paths = page_paths(folder, pages_directory(home, folder))
    if not (paths and (folder.project or os.path.exists(home.journal_copy_path(None)))):
        return paths
    from memidx.store.forgotten_pages import without_forgotten_pages  # only pages that may be in git pay

    return without_forgotten_pages(home, folder, paths)


def _holds_facts(folder: Folder, file: os.DirEntry[str]) -> bool:
    """Tell whether the file is really one of the scope's files of facts.

    A link, or a `wikiDir` that is the memory folder, must not give a frozen fact away as a page.
    """
    facts = (folder.memory, folder.archive, folder.journal, folder.path(CONFLICTS_NAME))
    if file.is_symlink():
        return os.path.realpath(file) in map(os.path.realpath, facts)
    return file.path in facts


def _is_page_name(name: str) -> bool:
    """Tell whether a file of this name is a page.

    macOS leaves `._` files on other systems' disks, and a name that is not Unicode cannot be shown.
    """
    is_text = encodable(name) == name
    return (
        is_text
        and name.lower().endswith(".md")
        and name not in (INDEX_NAME, ".md")
        and not name.startswith("._")
    )
