"""Telling the person, once, of each change that git has discarded."""

import json
import os
from contextlib import suppress

from memidx.context import Context
from memidx.core.journal.chains import Tip
from memidx.errors import MemidxError
from memidx.store import files
from memidx.store.git_state import is_in_an_operation, reference_signatures
from memidx.store.home import Home
from memidx.store.journal_copy import JournalCopy, existing_copy, files_checksum
from memidx.texts import t

_NAMED = 3
_LOCK_SECONDS = 0.2


def new_losses(context: Context) -> str | None:
    """Return a message on the lost changes that the person has not been told of, and count them as told.

    While only memidx has touched the files and git's references are unchanged, this runs no git.
    A failure gives None, and the next call tries again.
    """
    with suppress(MemidxError):
        copy = existing_copy(context.home, context.home.folder(context.project))
        if copy and not is_in_an_operation(copy.checkout):
            return _new_losses(context.home, copy)
    return None


def _new_losses(home: Home, copy: JournalCopy) -> str | None:
    root, now = copy.folder.project or "", _state(home, copy)
    checked, told = _read_notes(copy)
    if checked.get(root) == now and files.UNSETTLED not in now:
        return None
    # Every command gets as far as this, so these are imported only now.
    from memidx.features.recovery.lost import lost_tips
    from memidx.store.reconcile import wipe_forgotten

    if os.path.isdir(copy.folder.directory):  # a pull may have brought a teammate's forget marker
        wipe_forgotten(copy, _LOCK_SECONDS)
    lost = lost_tips(home, copy)
    with files.locked(os.path.dirname(copy.path), seconds=_LOCK_SECONDS):
        checked, told = _read_notes(copy)
        new = [tip for tip in lost if tip.key not in told]
        notes = {"checked": checked | {root: now}, "told": told + [tip.key for tip in new]}
        files.write_text(copy.notice_path, json.dumps(notes))
    return _message(new) if new else None


def _state(home: Home, copy: JournalCopy) -> list[str]:
    """Return what differs whenever a change may have been lost. A write by memidx leaves it as it is."""
    tail, checksum = copy.tail(), files_checksum(copy.folder, *home.documents(copy.folder))
    changed_since = "" if checksum == tail.left else f"{tail.left} {checksum}"
    return [tail.since or "", changed_since, *reference_signatures(copy.checkout)]


def _read_notes(copy: JournalCopy) -> tuple[dict[str, list[str]], list[str]]:
    """Return the state in which each checkout was last checked, and the changes that were told."""
    try:
        notes = json.loads(files.read_plain(copy.notice_path))
        return dict(notes["checked"]), list(notes["told"])
    except (ValueError, KeyError, TypeError):
        return {}, []


def _message(lost: list[Tip]) -> str:
    names = [" ".join(filter(None, (x.subject.fact.handle, x.subject.fact.topic))) for x in lost[:_NAMED]]
    if len(lost) > _NAMED:
        names.append("…")
    return t("recovery.notice", count=len(lost), some=", ".join(names))
