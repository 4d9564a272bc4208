"""Turns an installer's edits into changes of files, and makes them: all, or none."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from difflib import unified_diff
from typing import NamedTuple

from memidx.errors import ChangedError, MemidxError, ReadError
from memidx.hosts.install import host_locks
from memidx.hosts.install.installer import Edit, Target
from memidx.hosts.install.receipts import RECEIPTS_FILE, Receipt, make_receipt, read_receipts, receipts_text
from memidx.store import files
from memidx.store.folder import Folder
from memidx.texts import t


class Change(NamedTuple):
    """One file's text before and after an install or an uninstall."""

    path: str
    before: str | None  # None is no file
    after: str | None

    @property
    def action(self) -> str:
        """What happens to the file: unchanged, created, removed or updated."""
        if self.before == self.after:
            return "unchanged"
        if self.before is None:
            return "created"
        return "removed" if self.after is None else "updated"

    def diff(self) -> str:
        """Return a unified diff with no lines of context, since the person's keys may be next to ours."""
        old, new = (re.findall(r".*\n|.+", text or "") for text in (self.before, self.after))
        source, target = (os.devnull if text is None else self.path for text in (self.before, self.after))
        return "".join(line.rstrip("\r\n") + "\n" for line in unified_diff(old, new, source, target, n=0))


class _Plan(NamedTuple):
    """What an install or an uninstall will do."""

    changes: list[Change]
    receipts: list[Receipt]  # all that there will be afterwards


def install(host: str, edits: Sequence[Edit], target: Target, dry_run: bool = False) -> list[Change]:
    """Add memidx's part to each file, with a receipt for undoing it, and return the changes.

    Raises ReadError, before anything is written, for a file that cannot be used; else WriteError.
    """

    def plan(receipts: list[Receipt]) -> _Plan:
        changes, receipts = [], list(receipts)
        for edit in edits:
            with read_for_edit(edit, target) as before:
                text = before or ""
                after = edit.add(text)
                is_first_install, residue = not edit.is_in(text), edit.remove(after)
            if after == text:
                changes.append(Change(edit.path, before, before))
                continue
            changes.append(Change(edit.path, before, after or None))
            others = [receipt for receipt in receipts if (receipt.host, receipt.path) != (host, edit.path)]
            has_receipt = others != receipts
            if is_first_install or not has_receipt:
                original = before if is_first_install else (residue or None)
                receipt = make_receipt(host, target.project, edit.path, original, residue)
                receipts = [*others, receipt.sharing_folders_with(others)]
        return _Plan(changes, receipts)

    return _apply_plan(plan, edits, target, dry_run)


def uninstall(host: str, edits: Sequence[Edit], target: Target, dry_run: bool = False) -> list[Change]:
    """Remove memidx's part from each file, and return the changes. Raises ReadError, WriteError."""

    def plan(receipts: list[Receipt]) -> _Plan:
        ours = {receipt.path: receipt for receipt in receipts if receipt.belongs_to(host, target.project)}
        changes = []
        for edit in reversed(with_moved_files(host, edits, target, receipts)):
            with read_for_edit(edit, target) as before:
                left = edit.remove(before or "")
            if left != (before or ""):
                after = ours[edit.path].restore(left) if edit.path in ours else left or None
                if after is None and os.path.islink(edit.path):  # removing a link would leave our part behind
                    after = "{}\n" if edit.path.endswith((".json", ".jsonc")) else ""
                changes.append(Change(edit.path, before, after))
        return _Plan(changes, [receipt for receipt in receipts if receipt not in ours.values()])

    return _apply_plan(plan, edits, target, dry_run)


def with_moved_files(host: str, edits: Sequence[Edit], target: Target, receipts: list[Receipt]) -> list[Edit]:
    """Return the edits, plus those of files installed while a variable put the host's folder elsewhere."""
    by_name, paths = {os.path.basename(edit.path): edit for edit in edits}, {edit.path for edit in edits}
    noted = (receipt.path for receipt in receipts if receipt.belongs_to(host, target.project))
    moved = (path for path in noted if path not in paths and os.path.basename(path) in by_name)
    return [*edits, *(by_name[os.path.basename(path)]._replace(path=path) for path in moved)]


@contextmanager
def read_for_edit(edit: Edit, target: Target) -> Iterator[str | None]:
    """Give the block the file's text, or None. Raises ReadError, also for a ValueError in the block."""
    root = target.project
    if root and edit.path.startswith(root + os.sep) and os.path.realpath(edit.path) != edit.path:
        Folder(root, *os.path.split(edit.path)).guard(edit.path)
    try:
        yield files.read_text(edit.path)
    except ValueError as error:
        raise ReadError(t("install.unusable", path=edit.path, cause=error)) from error


def _apply_plan(
    plan: Callable[[list[Receipt]], _Plan], edits: Sequence[Edit], target: Target, dry_run: bool
) -> list[Change]:
    """Make the planned changes. The plan is made again under the locks, if there is anything to write."""
    receipts = read_receipts(target.home)
    changes, kept = plan(receipts)
    if dry_run or (kept == receipts and all(change.before == change.after for change in changes)):
        return changes
    path = os.path.join(target.home, RECEIPTS_FILE)
    with files.locked(os.path.dirname(path)), ExitStack() as held:
        for lock in (edit.lock for edit in edits if edit.lock):
            held.enter_context(host_locks.holding(lock))
        receipts = read_receipts(target.home)
        changes, kept = plan(receipts)
        steps = [(change, target.project is None) for change in changes]
        _write_all_or_none([*steps, (Change(path, files.read_text(path), receipts_text(kept)), True)])
    made = {folder for receipt in receipts if receipt not in kept for folder in receipt.made_folders}
    for folder in sorted(made, key=len, reverse=True):
        with suppress(OSError):  # it holds something else by now
            os.rmdir(folder)
    return changes


def _write_all_or_none(steps: list[tuple[Change, bool]]) -> None:
    """Write each change, as a private file where its flag says so. If one fails, undo the earlier ones."""
    done: list[tuple[Change, bool]] = []
    try:
        for change, private in steps:
            _write_if_unchanged(change, private)
            done.append((Change(change.path, change.after, change.before), private))
    except BaseException:
        for undoing, private in reversed(done):
            with suppress(MemidxError):
                _write_if_unchanged(undoing, private)
        raise


def _write_if_unchanged(change: Change, private: bool) -> None:
    """Write or remove one file. Raises ChangedError if the host has rewritten it since it was read."""
    path, before, after = change.path, change.before, change.after
    if after is None and before is not None:
        if files.read_text(path) != before:
            raise ChangedError(t("store.changed_meanwhile", path=path))
        files.remove(path)
    elif after is not None and after != before:
        files.write_text(path, after, private, replacing=before or "")
