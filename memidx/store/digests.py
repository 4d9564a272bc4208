"""The digests on disk: one file for each session, and one for the turns that were evicted from them."""

import os
import re
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from zlib import crc32

from memidx.core import digest_format
from memidx.core.digest_format import Turn
from memidx.core.journal.records import timestamp
from memidx.core.text import as_whole_words
from memidx.errors import MemidxWarning, ReadError, WriteError
from memidx.store import files
from memidx.store.conversation_state import State, change_states, file_stem
from memidx.store.home import Home

CANDIDATES_NAME = "compile_candidates.md"


def digest_folder(home: Home) -> str:
    return home.inside(home.settings().dir, "memory", "shortterm")


def written_folder(home: Home) -> str:
    """Holds an empty file named after each digest that was lately written, for `newest` to look at."""
    return os.path.join(home.index_folder, "written")


def _write(home: Home, path: str, text: str) -> None:
    mark = os.path.join(written_folder(home), os.path.basename(path))
    with suppress(OSError, WriteError):  # it lies with the index, which may be deleted at any moment
        files.make_folder(written_folder(home), private=True)
        os.close(os.open(mark, os.O_CREAT | os.O_WRONLY | os.O_TRUNC, 0o600))
    files.write_text(path, text)


def digest_names(folder: str) -> list[str]:
    """The file of evicted turns among them. Raises ReadError."""
    return [name for name in files.names_in(folder) if name[-3:] == ".md" and name[0] != "."]


def read_turns(path: str) -> list[Turn]:
    """In file order. Raises ReadError."""
    name = os.path.basename(path)
    return digest_format.parse(
        files.read_text(path) or "", path, None if name == CANDIDATES_NAME else name[:-3]
    )


def readable_turns(path: str) -> list[Turn]:
    """Newest first. A file that cannot be read is warned of."""
    try:
        return sorted(read_turns(path), key=lambda turn: turn.at, reverse=True)
    except ReadError as error:
        warnings.warn(str(error), MemidxWarning, stacklevel=1)
        return []


def add_turn(home: Home, session: str, project: str | None, user: str | None, assistant: str) -> None:
    """With no `user`, the session's newest turn gets this answer instead. Raises ReadError, WriteError."""
    folder, settings = digest_folder(home), home.settings()
    with files.locked_for_turns(folder):
        path = os.path.join(folder, f"{file_stem(session)}.md")
        text = files.read_text(path) or ""
        if text and digest_format.project_of(text) != project:  # one file never mixes two projects' turns
            path = f"{path[:-3]}.{crc32(os.fsencode(project or '')):08x}.md"
            text = files.read_text(path) or ""
        if user is None:
            if not (turns := digest_format.parse(text, path, session)):
                return
            user, text = turns[0].user, digest_format.without_first_turn(text)
        turn = Turn(timestamp(), user, assistant, project, session, path, 0)
        text, evicted = digest_format.with_turn(text, turn, settings.max_entries)
        if evicted:
            candidates = os.path.join(folder, CANDIDATES_NAME)
            older = files.read_text(candidates) or ""
            files.write_text(candidates, digest_format.with_evicted(older, evicted, settings.max_candidates))
        _write(home, path, text)


def _rewrite(home: Home, change: Callable[[str, str], str]) -> None:
    """Gives `change` each file's name and text. One left empty is removed."""
    files.remove_unfinished_turns(digest_folder(home))
    for path, text in _texts(digest_folder(home)):
        name = os.path.basename(path)
        if change(name, text) != text:
            with files.locked_for_turns(os.path.dirname(path)):  # file by file, so that no hook waits long
                if new := change(name, files.read_text(path) or ""):
                    _write(home, path, new)
                else:
                    files.remove(path)


def _texts(folder: str) -> Iterator[tuple[str, str]]:
    for name in digest_names(folder):
        path = os.path.join(folder, name)
        try:
            yield path, files.read_text(path) or ""
        except ReadError as error:
            warnings.warn(str(error), MemidxWarning, stacklevel=1)


def wipe_turns(home: Home, projects: Collection[str]) -> None:
    """Deletes these projects' turns, those under way too. Raises ReadError, WriteError."""

    def wipe(name: str, text: str) -> str:
        if name == CANDIDATES_NAME:
            return digest_format.without_projects(text, projects.__contains__)
        return "" if digest_format.project_of(text) in projects else text

    def drop(state: State) -> None:
        if state.project in projects:
            vars(state).update(project=None, prompt="", answer="", written=[])

    change_states(home, drop)
    _rewrite(home, wipe)


def move_turns(home: Home, old: str, new: str) -> None:
    """Raises ReadError, WriteError."""
    _rewrite(home, lambda _, text: digest_format.with_project_moved(text, old, new))


def blank_text(home: Home, text: str, replacement: str, only: str | None = None) -> None:
    """Replaces the text, case and white space aside, wherever it was said; given `only`, in no other project.

    Raises ReadError, WriteError.
    """
    if not (text := text.strip().rstrip(".。").strip()):
        return
    pattern = re.compile(as_whole_words(text), re.IGNORECASE)

    def blank(said: str) -> str:
        return pattern.sub(lambda _: replacement, said)

    def blank_state(state: State) -> None:
        if pattern.search(state.prompt) or pattern.search(state.answer):
            state.prompt, state.answer = blank(state.prompt), blank(state.answer)

    def blank_digest(name: str, old: str) -> str:
        if not pattern.search(old):
            return old
        parts = digest_format.evicted_parts(old) if only and name == CANDIDATES_NAME else [old]
        spared = {x for x in parts if only and digest_format.project_of(x) not in (None, only)}
        return "".join(x if x in spared else digest_format.with_speech_changed(x, blank) for x in parts)

    change_states(home, blank_state)
    _rewrite(home, blank_digest)
