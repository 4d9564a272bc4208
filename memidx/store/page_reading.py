"""Reading one concept page from its file."""

import os
import warnings
from functools import lru_cache

from memidx.core.pages.page import Page, parse_page
from memidx.errors import MemidxWarning
from memidx.store import files
from memidx.store.folder import Folder
from memidx.texts import t


def read_page(folder: Folder, path: str, warn: bool = True) -> Page:
    """Warns of broken front matter. Raises ReadError."""
    signature = files.signature(folder.guard(path))
    page, sound = (_parsed.__wrapped__ if signature == files.UNSETTLED else _parsed)(folder, path, signature)
    if warn and not sound:
        warnings.warn(t("pages.broken_read", path=path), MemidxWarning, stacklevel=1)
    return page


@lru_cache(maxsize=4096)
def _parsed(folder: Folder, path: str, signature: str) -> tuple[Page, bool]:
    return parse_page(files.read_text(path) or "", os.path.basename(path)[:-3], folder.project, path)
