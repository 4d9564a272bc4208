"""Keeping what a hook works out from a memory and its history, until either changes."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

from memidx.context import Context
from memidx.errors import ReadError
from memidx.index.database import SCHEMA_VERSION
from memidx.store import derived, files
from memidx.store.discovery import checkout_holding
from memidx.store.folder import Folder
from memidx.store.forget_markers import marker_names
from memidx.store.git_state import reference_signatures
from memidx.texts import language

K = TypeVar("K")


def worked_out_once(
    context: Context, folder: Folder, name: str, make: Callable[[], dict[K, Any]]
) -> dict[K, Any]:
    """Return `make()`, or what it gave before if the memory and its history are as they were then.

    It must be made of built-in types, depend only on the `_grounds`, and be empty for a user who has no
    memory. Raises what `make` raises.
    """
    if set(_own_files(folder)) == {files.ABSENT}:
        return make() if folder.project else {}  # git may have discarded a project's
    if files.UNSETTLED in (grounds := _grounds(context, folder)):
        return make()
    return derived.remembered(
        context.home,
        f"{name} of {folder}",
        f"{SCHEMA_VERSION} {grounds}",
        make,
        is_current=lambda: _grounds(context, folder) == grounds,
    )


def _own_files(folder: Folder) -> list[str]:
    return [files.signature(path) for path in (folder.memory, folder.archive, folder.journal)]


def _grounds(context: Context, folder: Folder) -> list[str]:
    """Return what differs whenever the folder's facts, their history, or how a model sees them may."""
    grounds = [language(), str(context.settings), *_own_files(folder)]
    try:
        grounds += [files.signature(folder.path(name)) for name in marker_names(folder)]
        for place in context.places():
            if place.root == folder.project:
                grounds.append(files.signature(context.home.journal_copy_path(place.identity)))
                checkout = place.checkout or checkout_holding(place.root)  # `git init` may have come since
                grounds += reference_signatures(checkout) if checkout else []
        if not folder.project and os.path.exists(copy_path := context.home.journal_copy_path(None)):
            grounds.append(files.signature(copy_path))
            checkout = checkout_holding(files.real_path(folder.directory))
            grounds += reference_signatures(checkout) if checkout else []
    except ReadError:
        return [files.UNSETTLED]
    return grounds
