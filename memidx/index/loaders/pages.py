"""The loader of concept pages: one row for each."""

from sqlite3 import Connection

from memidx.core.keywords import recency
from memidx.core.rows import Row
from memidx.core.text import fold
from memidx.errors import ReadError
from memidx.index.loaders import Traits
from memidx.index.row_table import replace_rows
from memidx.index.row_table import unload as unload
from memidx.store.files import UNSETTLED, signature
from memidx.store.folder import Folder
from memidx.store.home import Home
from memidx.store.page_files import pages_directory, remembered_page_paths

TRAITS = Traits(kinds=("page",))


def sources(home: Home, folder: Folder) -> dict[str, str]:
    """Return the signature of each of the folder's pages."""
    try:
        return {path: signature(path) for path in remembered_page_paths(home, folder).values()}
    except ReadError:  # loading the folder itself then fails too, and is reported
        return {pages_directory(home, folder): UNSETTLED}


def load(connection: Connection, file: int, home: Home, folder: Folder, path: str) -> int:
    """Store the page as one row, with its title as the topic. Raises ReadError."""
    from memidx.store.page_reading import read_page  # slow to import, and most searches load no page

    page = read_page(folder, path, warn=False)
    content = "\n\n".join(filter(None, (page.content, ", ".join(page.aliases))))
    row = Row(
        topic=page.title,
        content=content,
        at=page.updated,
        project=folder.project,
        path=path,
        kind="page",
        folded_topic=fold(page.title),
        recency=recency(page.updated, None),
        line=1,
    )
    return replace_rows(connection, file, [row])
