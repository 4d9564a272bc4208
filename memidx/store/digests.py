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
from memidx.store.conversation_state import ConversationState, change_states, file_stem
from memidx.store.home import Home

CANDIDATES_NAME = "compile_candidates.md"


def digest_folder(home: Home) -> str:
    """Return the path of the folder that holds all projects' digests."""
    return home.inside(home.settings().dir, "memory", "shortterm")


def written_folder(home: Home) -> str:
    """Return the folder of marks: an empty file named after each digest that was lately written.

    The marks tell `newest_sessions` which digests to read again.
    """
    return os.path.join(home.index_folder, "written")


def digest_names(folder: str) -> list[str]:
    """Return the names of the folder's digests, the file of evicted turns among them. Raises ReadError."""
    return [name for name in files.names_in(folder) if name.endswith(".md") and not name.startswith(".")]


def read_turns(path: str) -> list[Turn]:
    """Return one digest's turns in file order. Raises ReadError."""
    name = os.path.basename(path)
    return digest_format.parse(
        files.read_text(path) or "", path, None if name == CANDIDATES_NAME else name.removesuffix(".md")
    )


def readable_turns(path: str) -> list[Turn]:
    """Return one digest's turns, newest first. If it cannot be read, warn and return none."""
    try:
        return sorted(read_turns(path), key=lambda turn: turn.at, reverse=True)
    except ReadError as error:
        warnings.warn(str(error), MemidxWarning, stacklevel=1)
        return []


def add_turn(home: Home, session: str, project: str | None, user: str, assistant: str) -> None:
    """Add a turn to the session's digest, evicting the oldest if it is full. Raises ReadError, WriteError."""
    with files.locked_for_turns(digest_folder(home)):
        path, text = _read_digest(home, session, project)
        _write_with_turn(home, text, Turn(timestamp(), user, assistant, project, session, path, 0))


def amend_newest_turn(home: Home, session: str, project: str | None, assistant: str) -> None:
    """Give the session's newest turn, if it has one, this answer instead. Raises ReadError, WriteError."""
    with files.locked_for_turns(digest_folder(home)):
        path, text = _read_digest(home, session, project)
        if turns := digest_format.parse(text, path, session):
            amended = Turn(timestamp(), turns[0].user, assistant, project, session, path, 0)
            _write_with_turn(home, digest_format.without_first_turn(text), amended)


def wipe_turns(home: Home, projects: Collection[str]) -> None:
    """Delete these projects' turns, those under way too. Raises ReadError, WriteError."""

    def wipe(name: str, text: str) -> str:
        if name == CANDIDATES_NAME:
            return digest_format.without_projects(text, lambda project: project in projects)
        return "" if digest_format.project_of(text) in projects else text

    def drop(state: ConversationState) -> None:
        if state.project in projects:
            state.project, state.prompt, state.answer, state.written = None, "", "", []

    change_states(home, drop)
    _rewrite_digests(home, wipe)


def move_turns(home: Home, old: str, new: str) -> None:
    """Give the turns of the project `old` to the project `new`. Raises ReadError, WriteError."""
    _rewrite_digests(home, lambda _, text: digest_format.with_project_moved(text, old, new))


def blank_text(home: Home, text: str, replacement: str, only: str | None = None) -> None:
    """Replace the text, whatever its case and spacing, in all stored turns and those under way.

    Given `only`, the digests of other projects than that one are spared. Raises ReadError, WriteError.
    """
    if not (text := text.strip().rstrip(".。").strip()):
        return
    pattern = re.compile(as_whole_words(text), re.IGNORECASE)

    def blank(said: str) -> str:
        return pattern.sub(lambda _: replacement, said)

    def blank_state(state: ConversationState) -> None:
        if pattern.search(state.prompt) or pattern.search(state.answer):
            state.prompt, state.answer = blank(state.prompt), blank(state.answer)

    def blank_digest(name: str, old: str) -> str:
        if not pattern.search(old):
            return old
        parts = digest_format.evicted_parts(old) if only and name == CANDIDATES_NAME else [old]
        spared = {x for x in parts if only and digest_format.project_of(x) not in (None, only)}
        return "".join(x if x in spared else digest_format.with_speech_changed(x, blank) for x in parts)

    change_states(home, blank_state)
    _rewrite_digests(home, blank_digest)


def _write_digest(home: Home, path: str, text: str) -> None:
    """Write a digest, and mark it as lately written. Hold the lock."""
    mark = os.path.join(written_folder(home), os.path.basename(path))
    with suppress(OSError, WriteError):  # it lies with the index, which may be deleted at any moment
        files.make_folder(written_folder(home), private=True)
        os.close(os.open(mark, os.O_CREAT | os.O_WRONLY | os.O_TRUNC, 0o600))
    files.write_text(path, text)


def _read_digest(home: Home, session: str, project: str | None) -> tuple[str, str]:
    """Return the path and the text of the digest for this session's turns in this project."""
    stem = os.path.join(digest_folder(home), file_stem(session))
    path = f"{stem}.md"
    text = files.read_text(path) or ""
    if text and digest_format.project_of(text) != project:  # one file never mixes two projects' turns
        path = f"{stem}.{crc32(os.fsencode(project or '')):08x}.md"
        text = files.read_text(path) or ""
    return path, text


def _write_with_turn(home: Home, text: str, turn: Turn) -> None:
    """Write `text` with the turn added to the turn's path, and keep the evicted turns. Hold the lock."""
    settings = home.settings()
    text, evicted = digest_format.with_turn(text, turn, settings.max_entries)
    if evicted:
        candidates = os.path.join(os.path.dirname(turn.path), CANDIDATES_NAME)
        older = files.read_text(candidates) or ""
        files.write_text(candidates, digest_format.with_evicted(older, evicted, settings.max_candidates))
    _write_digest(home, turn.path, text)


def _rewrite_digests(home: Home, change: Callable[[str, str], str]) -> None:
    """Replace each digest's text by `change(name, text)`, and remove a digest that is left empty."""
    files.remove_unfinished_turns(digest_folder(home))
    for path, text in _digest_texts(digest_folder(home)):
        name = os.path.basename(path)
        if change(name, text) != text:
            with files.locked_for_turns(os.path.dirname(path)):  # file by file, so that no hook waits long
                if new := change(name, files.read_text(path) or ""):
                    _write_digest(home, path, new)
                else:
                    files.remove(path)


def _digest_texts(folder: str) -> Iterator[tuple[str, str]]:
    """Yield each digest's path and text, and warn of one that cannot be read."""
    for name in digest_names(folder):
        path = os.path.join(folder, name)
        try:
            yield path, files.read_text(path) or ""
        except ReadError as error:
            warnings.warn(str(error), MemidxWarning, stacklevel=1)
