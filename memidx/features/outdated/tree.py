"""A disposable index of the words and paths in a working tree, committed or not.

It only says where to look: a name counts as present once the file on disk is seen to hold it.
"""

import json
import math
import os
import re
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any, TypeVar

from memidx.context import Context
from memidx.errors import ReadError, WriteError
from memidx.features.outdated.checkout import SMALL_FILES, CodeFolder
from memidx.features.outdated.names import Name, short_code
from memidx.features.outdated.repository import Repository
from memidx.features.outdated.words import spelled, words_on_disk
from memidx.store import files
from memidx.texts import t

T = TypeVar("T")

_EXTENSION = ".1.sqlite"  # raise the number with any change to the schema or to the words
# A changed file gets a new id. Its old words then lead nowhere, until the index is started afresh.
_SCHEMA = """
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS files (id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT UNIQUE, signature TEXT);
CREATE VIRTUAL TABLE IF NOT EXISTS words
    USING fts5(text, content='', detail=none, columnsize=0, tokenize=ascii);
CREATE TABLE IF NOT EXISTS notes (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS answers (question TEXT PRIMARY KEY, answer TEXT) WITHOUT ROWID;
PRAGMA user_version = 1;
COMMIT;
"""
_MOST_ANSWERS = 100_000


class Tree:
    """The files that git tracks or would add, but for the memory's own. Methods raise ReadError."""

    def __init__(self, context: Context, checkout: CodeFolder, database: sqlite3.Connection) -> None:
        self.checkout, self.database = checkout, database
        self.repository = Repository(checkout.top)
        self.is_behind = False  # a file turned out to differ from what the index holds
        self._context = context

    def own_paths(self) -> list[Name]:
        """Return the memory's own files and folders, which repeat every name that a fact has."""
        folder = self._context.home.folder(self.checkout.root)
        places = map(
            os.path.realpath, (folder.memory, folder.archive, folder.journal, self._context.home.path)
        )
        top = os.path.join(self.checkout.top, "")
        inside = [place.removeprefix(top) for place in places if place.startswith(top)]
        inside.append(os.path.normpath(self._context.settings.project_memory_dir))
        return [Name("path", path.replace(os.sep, "/")) for path in inside]

    def without_own(self, paths: Iterable[str]) -> list[str]:
        """Return the paths that are not the memory's own."""
        own = re.compile("|".join(re.escape(f"/{name.text}/") for name in self.own_paths()))
        return [path for path in paths if not own.search(f"/{path}/")]

    def holder_of(self, name: Name) -> str | None:
        """Return a file that has this word in it or lies at this path, if the index knows of one."""
        top, project = self.checkout.top, self.checkout.project
        for path in self._candidates(name):
            if name.kind == "word":
                is_there = f" {spelled(name.text)} " in (words_on_disk(top, path) or "")
            elif name.covers(path, project):
                is_there = os.path.lexists(os.path.join(top, path))
            else:
                continue
            if is_there:
                return path
            self.is_behind = True
        return None

    def _candidates(self, name: Name) -> Iterator[str]:
        if name.kind == "word":
            terms = [spelled(name.text)]
        else:
            terms = [_term_of(part) for part in name.text.split("/") if not re.search(r"[*?\[]", part)]
        if terms:
            query = "SELECT path FROM words CROSS JOIN files ON files.id = words.rowid WHERE words MATCH ?"
            rows = self.database.execute(query, [" ".join(f'"{term}"' for term in terms)])
        else:
            rows = self.database.execute("SELECT path FROM files")
        with closing(rows):
            yield from (path for (path,) in rows)

    @property
    def is_small(self) -> bool:
        """Whether every file's times can be looked at while somebody waits."""
        count = self._note("files")
        return self.checkout.tracks_few_files() if count is None else count <= SMALL_FILES

    @property
    def is_sparse(self) -> bool:
        """Whether git leaves some of the repository's files off the disk."""
        return bool(self._note("sparse"))

    @property
    def seconds_since_sweep(self) -> float:
        """How long ago every file was last looked at."""
        return abs(time.time() - float(self._note("swept") or -math.inf))

    def catch_up(self, seconds: float = math.inf) -> bool:
        """Take in all changes to a small tree, and the new commits of a large one.

        Return False if that was given up after `seconds`; what was read by then is kept.
        """
        if self.is_small:
            return self._is_unchanged() or self.sweep(seconds)
        before, now = self._note("head"), self.repository.head
        if before == now:
            return True
        if not (
            before and now and self.repository.line("rev-parse", "-q", "--verify", f"{before}^{{commit}}")
        ):
            return self.sweep(seconds)
        changed = self.repository.fields("diff-tree", "-r", "--name-only", before, now, "--")
        with self.writing():
            self._read(self.without_own(changed))
            self._set_notes(head=now)
        return True

    def take_in(self, paths: Iterable[str]) -> None:
        """Read these files again if they changed, and add the new ones that git does not ignore."""
        paths = [path for path in paths if os.path.isfile(os.path.join(self.checkout.top, path))]
        known = [path for path in paths if self._signature_of(path)]
        if new := [f":(literal){path}" for path in paths if path not in known]:
            known += self.without_own(
                self.repository.fields("ls-files", "-co", "--exclude-standard", "--", *new)
            )
        if known:
            with self.writing():
                self._read(known)

    def sweep(self, seconds: float = math.inf) -> bool:
        """Look at every file, and read those that changed. Return False if given up after `seconds`."""
        deadline = time.monotonic() + seconds
        with self.writing():
            self._drop_what_has_piled_up()
            head = self.repository.head
            listed = self.repository.fields("ls-files", "-cot", "--exclude-standard")
            paths = set(self.without_own(line[len("H ") :].rstrip("/") for line in listed))
            stored = dict(self.database.execute("SELECT path, signature FROM files"))
            self.database.executemany("DELETE FROM files WHERE path = ?", zip(stored.keys() - paths))
            self._set_notes(files=len(paths), folders=None, head=None)
            for path in sorted(paths):
                if time.monotonic() > deadline:
                    return False
                self._read_if_changed(path, stored.get(path))
            left_out = (line[len("S ") :] for line in listed if line.startswith("S "))
            self._set_notes(
                head=head,
                swept=time.time(),
                sparse=any(self._signature_on_disk(path) == files.ABSENT for path in left_out),
                folders=self._folder_signatures(paths) if len(paths) <= SMALL_FILES else None,
            )
        self.is_behind = False
        return True

    def _drop_what_has_piled_up(self) -> None:
        """Start afresh once most of the words are of files' earlier versions."""
        count, newest = self.database.execute("SELECT count(*), max(id) FROM files").fetchone()
        if count and newest > 3 * count + SMALL_FILES:
            self.database.execute("INSERT INTO words (words) VALUES ('delete-all')")
            self.database.execute("DELETE FROM files")
            self.database.execute("DELETE FROM sqlite_sequence")
        if self.database.execute("SELECT count(*) > ? FROM answers", [_MOST_ANSWERS]).fetchone() == (1,):
            self.database.execute("DELETE FROM answers")

    def _folder_signatures(self, paths: Iterable[str]) -> dict[str, str]:
        """Return the signature of each folder above these files, which changes when a file is added."""
        folders = {""}
        for path in paths:
            while (path := path.rpartition("/")[0]) not in folders:
                folders.add(path)
        return {folder: self._signature_on_disk(folder) for folder in folders}

    def _is_unchanged(self) -> bool:
        """Tell, without starting git, whether a small tree is surely as the last sweep found it."""
        folders = self._note("folders")
        stored = self.database.execute("SELECT path, signature FROM files").fetchall()
        return bool(folders) and all(
            files.is_unchanged(seen, self._signature_on_disk(path))
            for path, seen in (*folders.items(), *stored)
        )

    def _read(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._read_if_changed(path, self._signature_of(path))

    def _read_if_changed(self, path: str, seen: str | None) -> None:
        signature = self._signature_on_disk(path)
        if files.is_unchanged(seen, signature):
            return
        words = words_on_disk(self.checkout.top, path)
        if words is None:
            self.database.execute("DELETE FROM files WHERE path = ?", [path])
            return
        row = self.database.execute("REPLACE INTO files (path, signature) VALUES (?, ?)", [path, signature])
        text = " ".join([*map(_term_of, path.split("/")), words])
        self.database.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", [row.lastrowid, text])

    def _signature_on_disk(self, path: str) -> str:
        return files.signature(f"{self.checkout.top}/{path}")

    def _signature_of(self, path: str) -> str | None:
        rows = self.database.execute("SELECT signature FROM files WHERE path = ?", [path]).fetchall()
        return next((signature for (signature,) in rows), None)

    def _note(self, key: str) -> Any:
        rows = self.database.execute("SELECT value FROM notes WHERE key = ?", [key]).fetchall()
        return next((json.loads(value) for (value,) in rows), None)

    def _set_notes(self, **notes: object) -> None:
        rows = [(key, json.dumps(value)) for key, value in notes.items()]
        self.database.executemany("REPLACE INTO notes VALUES (?, ?)", rows)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Make the block's changes to the index one transaction."""
        with self.database:
            self.database.execute("BEGIN IMMEDIATE")
            yield


def _term_of(part: str) -> str:
    """Return the term for one folder or file name of a path. No word starts as it does."""
    return "§" + short_code(part, 6)


def with_tree(context: Context, checkout: CodeFolder, wait_seconds: float, work: Callable[[Tree], T]) -> T:
    """Run `work` on the checkout's index, which is made anew if it is damaged.

    Raises ReadError, also if another process is still writing the index after `wait_seconds`.
    """
    path = checkout.cache_path(context.home, _EXTENSION)
    with suppress(WriteError):
        files.make_folder(os.path.dirname(path), private=True)
    if not os.access(os.path.dirname(path), os.W_OK):
        path = ":memory:"

    def attempt() -> T:
        with closing(sqlite3.connect(path, timeout=wait_seconds, isolation_level=None)) as database:
            database.execute("PRAGMA synchronous = OFF")
            if database.execute("PRAGMA user_version").fetchone() == (0,):
                database.executescript(_SCHEMA)
            return work(Tree(context, checkout, database))

    try:
        try:
            return attempt()
        except sqlite3.DatabaseError as error:
            if not error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                raise
            os.unlink(path)
            return attempt()
    except (sqlite3.Error, OSError) as error:
        raise ReadError(t("store.unreadable", path=path, cause=error)) from error
