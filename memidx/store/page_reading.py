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
    """Return the page in this file; given `warn`, warn of broken front matter. Raises ReadError."""
    signature = files.signature(folder.guard(path))
    if signature == files.UNSETTLED:  # it proves nothing, so the cache is passed by
        page, sound = _cached_page.__wrapped__(folder, path, signature)
    else:
        page, sound = _cached_page(folder, path, signature)
    if warn and not sound:
        warnings.warn(t("pages.broken_read", path=path), MemidxWarning, stacklevel=1)
    return page


@lru_cache(maxsize=4096)
def _cached_page(folder: Folder, path: str, signature: str) -> tuple[Page, bool]:
    """Return the page and whether its front matter is sound.

    `signature` serves only as a part of the cache's key.
    """
    return parse_page(files.read_text(path) or "", os.path.basename(path)[:-3], folder.project, path)
