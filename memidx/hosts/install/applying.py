"""Turns an installer's edits into changes of files, and makes them: all, or none."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from difflib import unified_diff
from typing import NamedTuple

from memidx.errors import ChangedError, MemidxError, ReadError
from memidx.hosts.install.parts import Edit, Target
from memidx.hosts.install.receipts import RECEIPTS_FILE, Receipt, make_receipt, read_receipts, receipts_text
from memidx.store import files
from memidx.store.folder import Folder
from memidx.texts import t


class Change(NamedTuple):
    path: str
    before: str | None  # None is no file
    after: str | None

    @property
    def action(self) -> str:
        if self.before == self.after:
            return "unchanged"
        return "created" if self.before is None else "removed" if self.after is None else "updated"

    def diff(self) -> str:
        """With no lines of context: the person's keys may be next to ours."""
        old, new = (re.findall(r".*\n|.+", text or "") for text in (self.before, self.after))
        source, target = (os.devnull if text is None else self.path for text in (self.before, self.after))
        return "".join(line.rstrip("\r\n") + "\n" for line in unified_diff(old, new, source, target, n=0))


def install(host: str, edits: Sequence[Edit], target: Target, dry_run: bool = False) -> list[Change]:
    """Raises ReadError, before anything is written, for a file that cannot be used; else WriteError."""

    def plan(receipts: list[Receipt]) -> tuple[list[Change], list[Receipt]]:
        changes, receipts = [], list(receipts)
        for edit in edits:
            with reading(edit, target) as before:
                text = before or ""
                after = edit.add(text)
                fresh, residue = edit.remove(text) == text, edit.remove(after)
            changes.append(Change(edit.path, before, after or None if after != text else before))
            known = any((x.host, x.path) == (host, edit.path) for x in receipts)
            if after != text and (fresh or not known):
                receipts = [x for x in receipts if (x.host, x.path) != (host, edit.path)]
                original = before if fresh else residue or None
                receipts.append(make_receipt(host, target.project, edit.path, original, residue))
        return changes, receipts

    return _carry_out(plan, target, dry_run)


def uninstall(host: str, edits: Sequence[Edit], target: Target, dry_run: bool = False) -> list[Change]:
    """Raises as `install` does."""

    def plan(receipts: list[Receipt]) -> tuple[list[Change], list[Receipt]]:
        ours = {x.path: x for x in receipts if (x.host, x.project) == (host, target.project)}
        changes = []
        for edit in reversed(with_moved(host, edits, target, receipts)):
            with reading(edit, target) as before:
                left = edit.remove(before or "")
            if left != (before or ""):
                after = ours[edit.path].restore(left) if edit.path in ours else left or None
                if after is None and os.path.islink(edit.path):  # removing a link would leave our part behind
                    after = "{}\n" if edit.path.endswith((".json", ".jsonc")) else ""
                changes.append(Change(edit.path, before, after))
        return changes, [x for x in receipts if x not in ours.values()]

    return _carry_out(plan, target, dry_run)


def with_moved(host: str, edits: Sequence[Edit], target: Target, receipts: list[Receipt]) -> list[Edit]:
    """Adds the files that were installed while a variable such as CODEX_HOME pointed elsewhere."""
    by_name, paths = {os.path.basename(edit.path): edit for edit in edits}, {edit.path for edit in edits}
    noted = (x.path for x in receipts if (x.host, x.project) == (host, target.project))
    moved = (path for path in noted if path not in paths and os.path.basename(path) in by_name)
    return [*edits, *(by_name[os.path.basename(path)]._replace(path=path) for path in moved)]


@contextmanager
def reading(edit: Edit, target: Target) -> Iterator[str | None]:
    """The file's text. Raises ReadError, also for a ValueError from the edit's functions."""
    root = target.project
    if root and edit.path.startswith(root + os.sep) and os.path.realpath(edit.path) != edit.path:
        Folder(root, *os.path.split(edit.path)).guard(edit.path)
    try:
        yield files.read_text(edit.path)
    except ValueError as error:
        raise ReadError(t("install.unusable", path=edit.path, cause=error)) from error


def _carry_out(
    plan: Callable[[list[Receipt]], tuple[list[Change], list[Receipt]]], target: Target, dry_run: bool
) -> list[Change]:
    receipts = read_receipts(target.home)
    changes, kept = plan(receipts)
    if dry_run or (kept == receipts and all(change.before == change.after for change in changes)):
        return changes
    path = os.path.join(target.home, RECEIPTS_FILE)
    with files.locked(os.path.dirname(path)):
        receipts = read_receipts(target.home)
        changes, kept = plan(receipts)
        steps = [(change, target.project is None) for change in changes]
        _write_all([*steps, (Change(path, files.read_text(path), receipts_text(kept)), True)])
    made = {folder for receipt in receipts if receipt not in kept for folder in receipt.made_folders}
    for folder in sorted(made, key=len, reverse=True):
        with suppress(OSError):  # it holds something else by now
            os.rmdir(folder)
    return changes


def _write_all(steps: list[tuple[Change, bool]]) -> None:
    done: list[tuple[Change, bool]] = []
    try:
        for change, private in steps:
            _write(change, private)
            done.append((Change(change.path, change.after, change.before), private))
    except BaseException:
        for undoing, private in reversed(done):
            with suppress(MemidxError):
                _write(undoing, private)
        raise


def _write(change: Change, private: bool) -> None:
    """Hosts rewrite their own settings at any moment, so the file must still be what was read."""
    path, before, after = change
    if after is None and before is not None:
        if files.read_text(path) != before:
            raise ChangedError(t("store.changed_meanwhile", path=path))
        files.remove(path)
    elif after is not None and after != before:
        files.write_text(path, after, private, replacing=before or "")
