"""What git's commits did to one memory folder's entries."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from memidx.core.document import Document
from memidx.core.fact import parse_fact
from memidx.core.journal.chains import State
from memidx.core.journal.records import Record, parse_time
from memidx.core.pages.titles import file_key
from memidx.store import git
from memidx.store.folder import ARCHIVE_NAME, Folder
from memidx.store.page_files import PAGES_FOLDER

_FORMAT = "--format=%x00%H%x01%P%x01%aI%x01%an%x01%ae%x01%s"
_HEADS = ("HEAD", "MERGE_HEAD", "CHERRY_PICK_HEAD")  # the last two while git has stopped at a conflict
_BRANCHES = ("--branches", "--remotes", "--tags")
# How the reflog names a commit that was typed in this clone, or replayed here by a rebase.
_MADE_HERE = r"commit\b|[^:]*\((?:pick|continue|squash|fixup|reword|edit)\)"
_ONE_LINE_ENTRY = r"- \S.* <!-- id:[^<>]* -->"


class Commit(NamedTuple):
    """A commit that changed MEMORY.md or ARCHIVE.md. A merge has only what none of its parents had done."""

    name: str
    parents: tuple[str, ...]  # the nearest ancestors that changed these files
    at: str
    author: str
    email: str
    subject: str
    added: list[State]
    removed: list[State]


class _FileChange(NamedTuple):
    name: str  # of the file, without its folder
    before: list[str]  # the blob in each parent that has the file
    after: str


class GitHistory:
    """One folder's history in git. Each part is asked of git once, when it is first needed.

    Every part raises ReadError if git takes longer than `git.time_limit` allows.
    """

    def __init__(self, folder: Folder) -> None:
        self._root = folder.project or folder.directory
        directory = os.path.relpath(folder.directory, self._root).replace(os.sep, "/")
        self._paths = {False: f"{directory}/{folder.file_name}", True: f"{directory}/{ARCHIVE_NAME}"}
        self._reachable: dict[str, frozenset[str]] = {}

    @cached_property
    def works(self) -> bool:
        """Whether git is installed and accepts this repository."""
        return git.git(self._root, "rev-parse", "--git-dir") is not None

    @cached_property
    def stashes(self) -> list[str]:
        """The commit of each stash."""
        return self._ask("rev-list", "--walk-reflogs", "--ignore-missing", "refs/stash", "--").split()

    @cached_property
    def commits(self) -> list[Commit]:
        """The commits on every branch, tag and stash, each before its parents."""
        parsed = self._log()
        names = {name for _, changes in parsed for x in changes for name in (*x.before, x.after)}
        texts = git.blobs(self._root, names)
        return [_commit(header, changes, texts) for header, changes in parsed]

    @cached_property
    def on_this_branch(self) -> list[Commit]:
        """The commits that HEAD has, each before its parents."""
        return [commit for commit in self.commits if commit.name in self.reachable_from("HEAD")]

    @cached_property
    def at_head(self) -> list[State]:
        """The entries as the last commit has them."""
        return self._entries_in(["HEAD"])[0]

    @cached_property
    def at_tips(self) -> list[list[State]]:
        """The entries as each branch, tag and stash has them. A stash has up to three trees."""
        tips = self._ask("rev-parse", *_BRANCHES).split()
        stashed = [f"{stash}{parent}" for stash in self.stashes for parent in ("", "^2", "^3")]
        return self._entries_in(["HEAD", *tips, *stashed])

    def reachable_from(self, commit: str) -> frozenset[str]:
        """Return the names of those `commits` that are this one or its ancestors."""
        if commit not in self._reachable:
            self._reachable[commit] = frozenset(self._walk("rev-list", "--parents", commit).split())
        return self._reachable[commit]

    def is_later(self, commit: Commit, record: Record) -> bool:
        """Tell whether the commit was not yet on the branch when the record's change was made."""
        if record.head is None or parse_time(commit.at) > (record.at or ""):
            return True
        return commit.name not in self.reachable_from(record.head)

    def ancestors(self, commit: Commit) -> set[str]:
        """Return the names of the commit and of those `commits` that it builds on."""
        found = {commit.name}
        for other in self.commits:
            if other.name in found:
                found.update(other.parents)
        return found

    def is_stashed(self, commit: Commit) -> bool:
        """Tell whether the commit is a part of a stash, and on no branch."""
        return bool(self.stashes) and commit.name not in self._on_branches

    def is_own(self, commit: Commit) -> bool:
        """Tell whether this person wrote the commit in this clone, so that the journal should know of it.

        A revert is git's doing, and a commit from one's other machine was journaled there.
        """
        if self.is_stashed(commit):
            return True
        if commit.name not in self._made_here or commit.subject.startswith('Revert "'):
            return False
        return self._email in ("", commit.email.lower())

    @cached_property
    def _on_branches(self) -> frozenset[str]:
        return frozenset(self._walk("rev-list", "--parents", *_HEADS, *_BRANCHES).split())

    @cached_property
    def _made_here(self) -> frozenset[str]:
        options = ("--walk-reflogs", "--no-show-signature", "--format=%H %gs", "--ignore-missing")
        reflog = self._ask("log", *options, "HEAD", "--branches", "--")
        return frozenset(re.findall(rf"(?m)^(\w+) (?:{_MADE_HERE})", reflog))

    @cached_property
    def _email(self) -> str:
        return (os.environ.get("GIT_AUTHOR_EMAIL") or self._ask("config", "user.email")).strip().lower()

    def _entries_in(self, commits: Sequence[str]) -> list[list[State]]:
        """Return the entries of each distinct state that the two files have in these commits, in order."""
        wanted = [f"{commit}:./{path}" for commit in commits for path in self._paths.values()]
        names = git.blob_names(self._root, wanted)
        texts = git.blobs(self._root, filter(None, names))
        states = dict.fromkeys(zip(names[::2], names[1::2], strict=True))
        return [
            _entries(texts.get(memory, ""), archived=False) + _entries(texts.get(archive, ""), archived=True)
            for memory, archive in states
        ]

    def _log(self) -> list[tuple[str, list[_FileChange]]]:
        """Return the header and the changed files of each commit on every branch, tag and stash."""
        options = ("--raw", "-c", "--root", "--no-abbrev", "--no-renames", "--no-show-signature", "--parents")
        log = self._walk("log", _FORMAT, "--date-order", *options, *_HEADS, *_BRANCHES, *self.stashes)
        parsed = []
        for block in log.split("\0")[1:]:
            header, *lines = block.split("\n")
            parsed.append((header, [_file_change(line) for line in lines if line.startswith(":")]))
        return parsed

    def _walk(self, command: str, *arguments: str) -> str:
        """Run a command that walks all the commits that changed the two files."""
        paths = (f":(literal){path}" for path in self._paths.values())
        return self._ask(
            "-c",
            "core.quotePath=false",
            command,
            "--full-history",
            "--ignore-missing",
            *arguments,
            "--",
            *paths,
        )

    def _ask(self, *arguments: str) -> str:
        return (git.git(self._root, *arguments) or b"").decode(errors="replace")


class PageVersion(NamedTuple):
    """A page as one commit left it."""

    commit: Commit
    text: str | None  # None if the commit removed it


class PageHistory(GitHistory):
    """The history of a folder's pages, instead of its facts."""

    def __init__(self, folder: Folder) -> None:
        super().__init__(folder)
        self._paths = {False: os.path.relpath(folder.path(PAGES_FOLDER), self._root).replace(os.sep, "/")}

    def titles(self) -> set[str]:
        """Return the title of each page that a commit has had."""
        return {x.name.removesuffix(".md") for _, changes in self._log() for x in changes}

    def versions(self, titles: Iterable[str]) -> dict[str, list[PageVersion]]:
        """Return, by title, what the commits on every branch, tag and stash made of these pages."""
        wanted = {file_key(f"{title}.md"): title for title in titles}
        changed = [
            (_commit(header, (), {}), wanted[file_key(change.name)], change.after)
            for header, changes in self._log()
            for change in changes
            if file_key(change.name) in wanted
        ]
        texts = git.blobs(self._root, (blob for _, _, blob in changed))
        found: dict[str, list[PageVersion]] = {title: [] for title in wanted.values()}
        for commit, title, blob in changed:
            found[title].append(PageVersion(commit, texts.get(blob)))
        return found


def _file_change(line: str) -> _FileChange:
    """Parse a line of `git log --raw`: a colon for each parent, modes, blobs, a status and the path."""
    fields, _, path = line.partition("\t")
    words = fields.lstrip(":").split()
    *before, after = words[len(words) // 2 : -1]
    return _FileChange(path.rstrip('"').rpartition("/")[2], [x for x in before if x.strip("0")], after)


def _commit(header: str, changes: Iterable[_FileChange], texts: dict[str, str]) -> Commit:
    name, parents, at, author, email, subject = header.split("\x01", 5)
    commit = Commit(name, tuple(parents.split()), at, author, email, subject, [], [])
    for change in changes:
        versions = [texts.get(blob, "") for blob in (change.after, *change.before)]
        after, *before = (
            {x.fact.meaning: x for x in entries}
            for entries in _entries_that_differ(versions, change.name == ARCHIVE_NAME)
        )
        commit.added.extend(x for key, x in after.items() if not any(key in parent for parent in before))
        if before:
            gone = (key for key in before[0] if key not in after and all(key in parent for parent in before))
            commit.removed.extend(before[0][key] for key in gone)
    return commit


def _entries_that_differ(versions: Sequence[str], archived: bool) -> Iterator[list[State]]:
    """Yield each version's entries, perhaps without those that all versions have.

    Most commits change only whole saved lines, and then the rest need not be parsed.
    """
    lines = [dict.fromkeys(text.splitlines()) for text in versions]
    shared = set(lines[0]).intersection(*lines[1:]) if len(lines) > 1 else set()
    differing = [[line for line in version if line not in shared] for version in lines]
    is_simple = all(re.fullmatch(_ONE_LINE_ENTRY, line) for version in differing for line in version)
    for text, own_lines in zip(versions, differing, strict=True):
        if is_simple:
            yield [State(parse_fact(line.removeprefix("- ")), archived) for line in own_lines]
        else:
            yield _entries(text, archived)


def _entries(text: str, archived: bool) -> list[State]:
    return [State(fact, archived) for fact in Document(text).facts]
