"""What git's history tells of names that the working tree lacks."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from datetime import date, datetime, time
from functools import cached_property, partial
from hashlib import sha256

from memidx.features.outdated.names import Name
from memidx.features.outdated.repository import Repository
from memidx.features.outdated.tree import Tree
from memidx.features.outdated.words import spelled, words_of, words_on_disk
from memidx.store import files

_RECENT_BRANCHES = 50
_MOST_RENAMES_IN_A_ROW = 20
_PLAIN_DIFF = ("--no-ext-diff", "--no-textconv", "--ignore-submodules")
_FIND_RENAMES = ("-r", "-M", "-l5000", "--name-status", "--diff-filter=R", *_PLAIN_DIFF)


class History:
    """Answers questions about the `missing` names, each from git only once. Methods raise ReadError."""

    def __init__(self, tree: Tree, missing: Collection[Name]) -> None:
        self._tree, self._git = tree, tree.repository
        self._words = {spelled(name.text): name for name in missing if name.kind == "word"}
        self._names_in_blob: dict[str, set[Name]] = {}
        self._renames: dict[tuple[str, ...], dict[str, str]] = {}

    @cached_property
    def shallow_ends(self) -> str:
        """The commits at which a shallow clone's history is cut off; empty for a whole one."""
        path = os.fsdecode(self._git.run("rev-parse", "--git-path", "shallow")).strip()
        path = os.path.join(self._git.top, path)
        return files.read_plain(path) if os.path.isfile(path) else ""

    def commits_at_end_of(self, days: Iterable[date]) -> dict[date, str]:
        """Return this branch's last commit by the end of each day that it reaches back to."""
        commits, commit = {}, self._git.head
        for day in sorted(days, reverse=True):
            if commit:
                before = f"--min-age={int(datetime.combine(day, time.max).timestamp())}"
                commit = self._ask("rev-list", "-1", "--first-parent", before, commit, "--")
            if commit:
                commits[day] = commit
        return commits

    def held_at(self, commit: str, names: Collection[Name]) -> set[Name]:
        """Return those of the names that the commit had. Only the files that differ now are read."""

        def work_out() -> set[Name]:
            self._git.turn_off_filters()
            return self._held_before(self._git.fields("diff-index", *_PLAIN_DIFF, commit, "--"), names)

        return self._which(f"held at {commit}", names, work_out)

    def living_elsewhere(self, names: Collection[Name]) -> set[Name]:
        """Return the names that another branch, the stash or a worktree has, and this branch never got.

        Work that merely parted from this branch before a name was removed here does not keep it alive.
        """
        living: set[Name] = set()
        if not (names and self._git.head):
            return living
        for tip in self._other_tips():
            if base := self._ask("merge-base", tip, self._git.head):
                added = self._which(f"added {base} {tip}", names, partial(self._added, base, tip, names))
                living.update(name for name in added - living if not self._was_here_since(base, name))
        for worktree in self._other_worktrees():
            if base := worktree.head and self._ask("merge-base", worktree.head, self._git.head):
                added = self._uncommitted_in(worktree, names)
                living.update(name for name in added - living if not self._was_here_since(base, name))
        return living

    def new_place_of(self, name: Name) -> str | None:
        """Return where git's renames lead from a file or folder, from the repository's root."""
        if name.kind == "word" or not self._git.head:
            return None
        for _ in range(_MOST_RENAMES_IN_A_ROW):
            place = self._renamed_to(name)
            if place is None or os.path.lexists(os.path.join(self._tree.checkout.top, place)):
                return place
            name = Name("path", place)
        return None

    def _renamed_to(self, name: Name) -> str | None:
        """Return the place that the staged changes, or else the last commit to touch it, moved a path to."""
        if staged := self._destination(name, "diff-index", "--cached", self._git.head):
            return staged
        commit = self._ask("rev-list", "-1", self._git.head, "--", *self._pathspecs(name))

        def work_out() -> str:
            return self._destination(name, "diff-tree", "--no-commit-id", commit)

        return (commit and self._remembered(f"renamed {commit} {name}", work_out)) or None

    def _destination(self, name: Name, command: str, *arguments: str) -> str:
        """Return the one place to which a diff moves what the name covers; empty if there is not just one."""
        if arguments not in self._renames:
            fields = self._git.fields(command, *_FIND_RENAMES, *arguments, "--")
            self._renames[arguments] = dict(zip(fields[1::3], fields[2::3], strict=True))
        places = set()
        for old, new in self._renames[arguments].items():
            if name.covers(old, self._tree.checkout.project):
                below = f"/{old}/".partition(f"/{name.text}/")[2].rstrip("/")
                places.add(new.removesuffix(f"/{below}") if below else new)
        return places.pop() if len(places) == 1 else ""

    def _other_tips(self) -> list[str]:
        """Return the last commits of the stash and of the newest branches that are not merged."""
        options = ("--sort=-committerdate", f"--count={_RECENT_BRANCHES}", "--format=%(objectname)")
        refs = ("refs/heads", "refs/remotes", "refs/stash")
        return list(set(self._git.line("for-each-ref", *options, "--no-merged=HEAD", *refs).split()))

    def _other_worktrees(self) -> Iterator[Repository]:
        for line in os.fsdecode(self._git.run("worktree", "list", "--porcelain")).splitlines():
            top = line.removeprefix("worktree ")
            if top != line and os.path.exists(f"{top}/.git") and not os.path.samefile(top, self._git.top):
                yield Repository(top)

    def _added(self, base: str, tip: str, names: Collection[Name]) -> set[Name]:
        """Return the names that the files which differ have at `tip`, and did not have at `base`."""
        had, has = (
            self._held_before(self._git.fields("diff-tree", "-r", *_PLAIN_DIFF, old, new, "--"), names)
            for old, new in ((base, tip), (tip, base))
        )
        return has - had

    def _uncommitted_in(self, worktree: Repository, names: Collection[Name]) -> set[Name]:
        """Return the names that a worktree's changed and new files have."""
        worktree.turn_off_filters()
        paths = worktree.fields("diff-index", "--name-only", *_PLAIN_DIFF, worktree.head, "--")
        paths += worktree.fields("ls-files", "-o", "--exclude-standard")
        held: set[Name] = set()
        for path in self._tree.without_own(paths):
            if words := words_on_disk(worktree.top, path):
                held |= self._names_among(words) | self._paths_covering(path, names)
        return held.intersection(names)

    def _was_here_since(self, base: str, name: Name) -> bool:
        """Tell whether one of this branch's commits after `base` added or removed the name."""
        commits = f"{base}..{self._git.head}"
        if name.kind != "word":
            return bool(self._ask("rev-list", "-1", commits, "--", *self._pathspecs(name)))
        pickaxe = f"-G(^|[^A-Za-z0-9_]){name.text}([^A-Za-z0-9_]|$)"
        own = [spec for x in self._tree.own_paths() for spec in self._pathspecs(x, "exclude,glob")]
        return bool(self._ask("log", "-1", "--format=%H", "-s", *_PLAIN_DIFF, pickaxe, commits, "--", *own))

    def _pathspecs(self, name: Name, magic: str = "glob") -> list[str]:
        """Return the pathspecs for a path and all below it. After their prefix, git reads no more magic."""
        if name.kind == "file":
            return [f":(top){self._tree.checkout.project}{name.text}"]
        literal = re.sub(r"([*?\[\\])", r"\\\1", name.text)
        return [f":({magic})**/{literal}", f":({magic})**/{literal}/**"]

    def _held_before(self, diff: list[str], names: Collection[Name]) -> set[Name]:
        """Return the names that the old side of a diff in git's raw format has."""
        blob_at = {}
        for change, path in zip(diff[::2], diff[1::2], strict=True):
            old_mode, _, old_blob, *_ = change.split()
            if old_mode != ":000000":
                blob_at[path] = old_blob
        paths = self._tree.without_own(blob_at)
        held = {name for path in paths for name in self._paths_covering(path, names)}
        if any(name.kind == "word" for name in names):
            blobs = {blob_at[path] for path in paths}
            for blob, content in self._git.blobs(list(blobs - self._names_in_blob.keys())):
                self._names_in_blob[blob] = self._names_among(words_of(content))
            held.update(*(self._names_in_blob[blob] for blob in blobs))
            held.update(*(self._names_among(words_of(path.encode())) for path in paths))
        return held.intersection(names)

    def _names_among(self, words: str) -> set[Name]:
        return {self._words[word] for word in self._words.keys() & words.split()}

    def _paths_covering(self, path: str, names: Iterable[Name]) -> set[Name]:
        return {x for x in names if x.kind != "word" and x.covers(path, self._tree.checkout.project)}

    def _ask(self, *arguments: str) -> str:
        """Return the line that git prints for a question whose answer cannot change."""
        return self._remembered(repr(arguments), lambda: self._git.line(*arguments))

    def _remembered(self, question: str, work_out: Callable[[], str]) -> str:
        answer = self._recall(question)
        if answer is None:
            answer = work_out()
            self._keep({question: answer})
        return answer

    def _which(self, question: str, names: Collection[Name], work_out: Callable[[], set[Name]]) -> set[Name]:
        """Return the names of which the question is true, working it out only if one of them is new."""
        answers = {name: self._recall(f"{question} {name}") for name in names}
        if None not in answers.values():
            return {name for name, answer in answers.items() if answer}
        chosen = work_out()
        self._keep({f"{question} {name}": "yes" if name in chosen else "" for name in names})
        return chosen

    def _recall(self, question: str) -> str | None:
        query = "SELECT answer FROM answers WHERE question = ?"
        rows = self._tree.database.execute(query, [self._digest(question)]).fetchall()
        return next((answer for (answer,) in rows), None)

    def _keep(self, answers: Mapping[str, str]) -> None:
        rows = [(self._digest(question), answer) for question, answer in answers.items()]
        with self._tree.writing():
            self._tree.database.executemany("REPLACE INTO answers VALUES (?, ?)", rows)

    def _digest(self, question: str) -> str:
        """Return a question's key, which gives away no text of a fact. Deepening a clone changes it."""
        return sha256(f"{self.shallow_ends} {question}".encode(errors="replace")).hexdigest()[:24]
