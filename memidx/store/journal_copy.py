"""The copy, under the home folder, of the changes that this installation has journaled in one repository.

Git can discard a checkout's files and its journal, but not this. It is never indexed or searched.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, NamedTuple
from zlib import crc32

from memidx import limits
from memidx.core.journal.records import Record, encode_record, forgets_in, parse_fields, timestamp
from memidx.store import files, journal
from memidx.store.discovery import Checkout, checkout_holding, locate, real_path
from memidx.store.folder import Folder
from memidx.store.forget_markers import marker_names
from memidx.store.git_state import Head, head_of, staging_stamp
from memidx.store.home import Home

if TYPE_CHECKING:  # a start that finds everything kept does not load the parser
    from memidx.core.document import Document

Fields = Mapping[str, Any]

_NOT_COPIED = ("dedupe", "reject", "page")
# What a copy adds to the journal's records.
_OWN_KEYS = ("checkout", "branch", "head", "run", "left", "since")
_TAIL_BYTES = 4096


class Tail(NamedTuple):
    """What the last write to a copy noted for the next one."""

    top: int = 0  # the number of the highest id given out in any checkout
    left: int | None = None  # the `files_checksum` of the files as that write left them
    since: str | None = None  # when a write last found that something else had changed them


class JournalCopy(NamedTuple):
    """A repository's copy, as one checkout's memory folder uses it."""

    path: str
    folder: Folder
    checkout: Checkout

    def read(self) -> bytes:
        """Return the whole copy; empty if there is none. Raises ReadError."""
        with journal.opened(self.path) as file:
            return file.read() if file else b""

    def records(self) -> list[Record]:
        """Return the records of all the repository's checkouts, as they were written. Raises ReadError."""
        return journal.parse_lines(self.read().splitlines())

    def forgets(self) -> list[Record]:
        """Return the `forget` records, whichever branch or worktree they were made on. Raises ReadError."""
        return list(forgets_in([self.read()]))

    def own_fields(self) -> Iterator[dict[str, Any]]:
        """Yield this checkout's records as its own journal had them. Raises ReadError."""
        for fields in filter(None, map(parse_fields, self.read().splitlines())):
            if fields.get("checkout") == self.folder.project and "settles" not in fields:
                yield {key: value for key, value in fields.items() if key not in _OWN_KEYS}

    def is_from_sibling(self, record: Record) -> bool:
        """Tell whether the record was made in another worktree that still exists."""
        return self.is_sibling(record.checkout)

    def is_sibling(self, root: str | None) -> bool:
        """Tell whether a record's `checkout` is another worktree that still exists."""
        return root != self.folder.project and os.path.isdir(root or "")

    def fill_in(self, origin: str | None) -> None:
        """Start the copy from the journal, or a journal that git has cleaned away from the copy.

        Hold the folder's lock. Raises MemidxError.
        """
        has_copy, has_journal = os.path.exists(self.path), os.path.exists(self.folder.journal)
        if has_copy and not has_journal and (own := list(self.own_fields())):
            journal.append(self.folder, own, self.tail().top)
        elif has_journal and origin and not has_copy:
            found = filter(None, map(parse_fields, journal.lines(self.folder)))
            top = journal.summarize(self.folder).top
            self._append([x for x in found if x.get("origin") == origin], Tail(top), Head(None, None))

    def tail(self) -> Tail:
        """Return what the last write noted, reading only the last line. Raises ReadError."""
        with journal.opened(self.path) as file:
            if file is None:
                return Tail()
            size = file.seek(0, os.SEEK_END)
            for reach in (_TAIL_BYTES, 2 * limits.RECORD_BYTES):
                file.seek(max(0, size - reach))
                data = file.read()
                if last := parse_fields(data.rstrip().rpartition(b"\n")[2]):
                    return Tail(last.get("top", 0), last.get("left"), last.get("since"))
            return Tail(journal.highest_id_in(data))

    def append(self, records: Iterable[Fields], tail: Tail) -> None:
        """Add the records that change facts, with where they were made. Raises MemidxError."""
        run = f"{crc32(f'{tail.since} {staging_stamp(self.checkout)}'.encode()):08x}"
        self._append(({"run": run, **x} for x in records), tail, head_of(self.checkout))

    def _append(self, records: Iterable[Fields], tail: Tail, head: Head) -> None:
        place = {"checkout": self.folder.project, "branch": head.branch, "head": head.commit}
        lines = [
            encode_record({**place, **x, **tail._asdict()}) for x in records if x["op"] not in _NOT_COPIED
        ]
        if lines:
            with _locked(self.path), files.appending(self.path) as file:
                file.write(b"".join(lines))

    def settle(self, keys: Iterable[str], action: str) -> None:
        """Note that these changes are not to be offered for recovery again, and why. Raises MemidxError."""
        records = [{"at": timestamp(), "op": "clear", "settles": key, "action": action} for key in keys]
        self.append(records, self.tail())

    def rewrite(self, edit: Callable[[bytes], bytes]) -> None:
        """Pass each line, the kept pages' too, through `edit`, and drop the note of what commits reworded.

        Raises MemidxError.
        """
        files.remove(self.reworded_path)
        if os.path.exists(self.path):
            with self.locked():
                for path in (files.temporary_path(self.path), *files.temporary_files(self.pages_path)):
                    files.remove(path)
                for path in (self.path, *self.page_files()):
                    journal.rewrite_file(path, edit, private=True)

    def locked(self) -> AbstractContextManager[None]:
        """Hold the lock for this copy's files. Raises WriteError."""
        return _locked(self.path)

    def page_files(self) -> list[str]:
        """Return the files that hold the pages' last texts. Raises ReadError."""
        return [path for path in _files_in(self.pages_path) if path.endswith(".jsonl")]

    @property
    def pages_path(self) -> str:
        """The folder in which each page's last text is kept."""
        return _pages_path(self.path)

    @property
    def notice_path(self) -> str:
        """The file that notes which lost changes the person has been told of."""
        return _notice_path(self.path)

    @property
    def followed_path(self) -> str:
        """The file that names the forget markers whose texts have been wiped from this home."""
        return _followed_path(self.path)

    @property
    def reworded_path(self) -> str:
        """The file that notes the wordings which commits have replaced."""
        return _reworded_path(self.path)


def copy_of(home: Home, folder: Folder) -> JournalCopy | None:
    """Return the copy for a project's folder, even if it is still empty; None outside git."""
    return any_copy_of(home, folder) if folder.project else None


def any_copy_of(home: Home, folder: Folder) -> JournalCopy | None:
    """Return the copy for a project's folder or the user's, even if it is still empty; None outside git."""
    if folder.project is None:
        checkout, identity = checkout_holding(real_path(folder.directory)), None
    elif os.path.isdir(folder.project):
        location = locate(folder.project, home.settings().project_memory_dir)
        checkout, identity = location.checkout, location.identity
    else:
        return None
    # Sandboxes put an empty `.git` in place.
    if checkout is None or not os.path.exists(os.path.join(checkout.own_git_folder, "HEAD")):
        return None
    return JournalCopy(home.journal_copy_path(identity), folder, checkout)


def existing_copy(home: Home, folder: Folder) -> JournalCopy | None:
    """Return the copy for a folder in git; None if this installation has changed nothing there."""
    copy = any_copy_of(home, folder)
    return copy if copy and os.path.exists(copy.path) else None


def copy_to_wipe(home: Home, folder: Folder) -> JournalCopy | None:
    """Return the folder's copy as `forget` needs it: also one that is left from when it was in git."""
    if copy := any_copy_of(home, folder):
        return copy
    path, here = home.journal_copy_path(folder.project), folder.directory
    return JournalCopy(path, folder, Checkout(here, here, here, here)) if os.path.exists(path) else None


def files_checksum(folder: Folder, memory: "Document", archive: "Document") -> int:
    """Return a number that differs if the folder's facts or markers do. Raises ReadError."""
    return _checksum(folder, memory.text, archive.text)


def checksum_on_disk(folder: Folder) -> int:
    """Return the `files_checksum` of the files as they are now, without parsing them. Raises ReadError."""
    return _checksum(
        folder, *(files.read_text(folder.guard(x)) or "" for x in (folder.memory, folder.archive))
    )


def _checksum(folder: Folder, *texts: str) -> int:
    return crc32("\0".join([*texts, *marker_names(folder)]).encode(errors="replace"))


def wipe_copies(home: Home, identities: Iterable[str]) -> None:
    """Delete the copies of these projects' journals. Raises WriteError."""
    for path in (home.journal_copy_path(identity) for identity in identities):
        files.remove(_reworded_path(path))
        if os.path.exists(path):
            with _locked(path):
                for name in _files_in(_pages_path(path)):
                    files.remove(name)
                for name in (_notice_path(path), _followed_path(path), files.temporary_path(path), path):
                    files.remove(name)


def move_copy(home: Home, old: str, new: str) -> None:
    """Give the project that is now at `new` the copy of the one that was at `old`. Raises MemidxError."""
    source, target = home.journal_copy_path(old), home.journal_copy_path(new)
    if source == target or not os.path.exists(source):
        return

    def moved(fields: dict[str, Any]) -> dict[str, Any]:
        return fields | {"checkout": new} if fields.get("checkout") == old else fields

    with _locked(target):
        pages = {
            x: os.path.join(_pages_path(target), os.path.basename(x)) for x in _files_in(_pages_path(source))
        }
        for old_path, new_path in ({source: target} | pages).items():
            lines = [
                journal.blanked(line, moved) for x in (old_path, new_path) for line in journal.lines_in(x)
            ]
            files.write_text(new_path, b"".join(lines))
    wipe_copies(home, [old])


def _files_in(folder: str) -> list[str]:
    return [os.path.join(folder, name) for name in files.names_in(folder)]


def _pages_path(path: str) -> str:
    return f"{path.removesuffix('.jsonl')}.pages"


def _notice_path(path: str) -> str:
    return f"{path.removesuffix('.jsonl')}.told.json"


def _followed_path(path: str) -> str:
    return f"{path.removesuffix('.jsonl')}.followed.txt"


def _reworded_path(path: str) -> str:
    return f"{path.removesuffix('.jsonl')}.reworded.json"


def _locked(path: str) -> AbstractContextManager[None]:
    return files.locked(os.path.dirname(path))
