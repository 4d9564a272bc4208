"""Telling the person, once, of each change that git has discarded."""

import json
import os
from contextlib import suppress

from memidx.context import Context
from memidx.errors import MemidxError
from memidx.features.recovery.copies import copies_in_reach
from memidx.store import files
from memidx.store.git_state import is_in_an_operation, reference_signatures
from memidx.store.journal_copy import JournalCopy, checksum_on_disk
from memidx.store.page_files import PAGES_FOLDER
from memidx.texts import t

_NAMED = 3
_LOCK_SECONDS = 0.2


def new_losses(context: Context) -> str | None:
    """Return a message on the lost changes that the person has not been told of, and count them as told.

    While only memidx has touched the files and git's references are unchanged, this runs no git.
    A failure gives None, and the next call tries again.
    """
    names: list[str] = []
    with suppress(MemidxError):
        for copy in copies_in_reach(context):
            if not is_in_an_operation(copy.checkout):
                names += _new_losses(context, copy)
    if not names:
        return None
    some = [*names[:_NAMED], "…"] if len(names) > _NAMED else names
    return t("recovery.notice", count=len(names), some=", ".join(some))


def _new_losses(context: Context, copy: JournalCopy) -> list[str]:
    """Return the name and topic of each lost change to one memory that was not told before."""
    home = context.home
    root, now = copy.folder.project or "", _state(copy)
    checked, told = _read_notes(copy)
    if checked.get(root) == now and files.UNSETTLED not in now:
        return []
    # Every command gets as far as this, so these are imported only now.
    from memidx.features.recovery.lost import all_lost, name_of, to_lost
    from memidx.store.reconcile import wipe_forgotten

    if os.path.isdir(copy.folder.directory):  # a pull may have brought a teammate's forget marker
        wipe_forgotten(copy, _LOCK_SECONDS)
    lost = all_lost(home, copy, quick=True)
    with files.locked(os.path.dirname(copy.path), seconds=_LOCK_SECONDS):
        checked, told = _read_notes(copy)
        new = [tip for tip in lost if tip.key not in told]
        notes = {"checked": checked | {root: now}, "told": told + [tip.key for tip in new]}
        files.write_text(copy.notice_path, json.dumps(notes))
    return [f"{name_of(context, copy, x.id)} {x.topic or ''}".rstrip() for x in map(to_lost, new)]


def _state(copy: JournalCopy) -> list[str]:
    """Return what differs whenever a change may have been lost. A saved fact leaves it as it is."""
    tail, checksum = copy.tail(), checksum_on_disk(copy.folder)
    changed_since = "" if checksum == tail.left else f"{tail.left} {checksum}"
    pages = files.signature_if_present(copy.folder.path(PAGES_FOLDER))  # git replaces a file by a new one
    return [tail.since or "", changed_since, pages, *reference_signatures(copy.checkout)]


def _read_notes(copy: JournalCopy) -> tuple[dict[str, list[str]], list[str]]:
    """Return the state in which each checkout was last checked, and the changes that were told."""
    try:
        notes = json.loads(files.read_plain(copy.notice_path))
        return dict(notes["checked"]), list(notes["told"])
    except (ValueError, KeyError, TypeError):
        return {}, []
