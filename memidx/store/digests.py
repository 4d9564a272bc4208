"""The digests on disk: one file for each session, and one for the turns that were evicted from them."""

import os
import warnings
from collections.abc import Container, Iterable
from contextlib import suppress
from zlib import crc32

from memidx import limits
from memidx.core import digest_format
from memidx.core.digest_format import Turn
from memidx.errors import MemidxWarning, ReadError, WriteError
from memidx.store import files
from memidx.store.conversation_state import file_stem
from memidx.store.home import Home
from memidx.texts import t

CANDIDATES_NAME = "compile_candidates.md"

_HEAD_BYTES = 8192


def digest_folder(home: Home) -> str:
    """Return the path of the folder that holds all projects' digests."""
    return home.inside(home.settings().dir, "memory", "shortterm")


def written_folder(home: Home) -> str:
    """Return the folder of marks: an empty file named after each digest that was lately written.

    The marks tell `newest_sessions` which digests to read again.
    """
    return os.path.join(home.index_folder, "written")


def listing_path(home: Home) -> str:
    """Return the path of the disposable summary of all digests, which holds their titles."""
    return os.path.join(home.index_folder, "sessions.json")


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


def digest_path(home: Home, session: str, project: str | None, taken: Container[str] = ()) -> str:
    """Return the path of the digest for this session's turns in this project. Raises ReadError.

    `taken` are the paths that are about to be written for other projects.
    """
    stem = os.path.join(digest_folder(home), file_stem(session))
    # One file never mixes two projects' turns.
    if f"{stem}.md" not in taken and _is_for(f"{stem}.md", project):
        return f"{stem}.md"
    return f"{stem}.{crc32(os.fsencode(project or '')):08x}.md"


def size_of(path: str) -> int | None:
    """Return a digest's size in bytes, or None if it is absent. Raises ReadError."""
    try:
        return os.path.getsize(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise files.read_error(path, error) from error


def check_room(path: str, size: int) -> None:
    """Raise WriteError if a digest of this size could not be read again."""
    if size > limits.FILE_BYTES:
        raise WriteError(t("talks.digest_full", path=path, limit=f"{limits.FILE_BYTES:,}"))


def append_to_digests(home: Home, texts: dict[str, str]) -> None:
    """Add a text to the end of each digest, which is named by its path. Hold the lock. Raises WriteError."""
    sizes = {path: size_of(path) for path in texts}
    try:
        for path, text in texts.items():
            _mark_as_written(home, path)
            with files.appending(path) as file:
                file.write(text.encode())
        for path in texts:  # only now, so that the disk takes them together
            with files.writing(path), open(path, "ab") as file:
                os.fsync(file.fileno())
    except WriteError:
        for path, size in sizes.items():
            cut_back(path, size)
        raise
    with suppress(OSError):  # a running search looks at the files again only when their folder has changed
        os.utime(digest_folder(home))


def cut_back(path: str, size: int | None) -> None:
    """Take back what was added to a digest since it had this size, or was absent. Raises WriteError."""
    if size is None:
        files.remove(path)
    elif (size_of(path) or 0) > size:
        with files.writing(path):
            os.truncate(path, size)


def write_digest(home: Home, path: str, text: str) -> None:
    """Replace a digest's text. Hold the lock. Raises WriteError."""
    _mark_as_written(home, path)
    files.write_text(path, text)


def remove_turns(home: Home, path: str, turns: Iterable[Turn]) -> None:
    """Take turns out of the digest from which they were just read. Hold the lock. Raises MemidxError."""
    if lines := {turn.line for turn in turns}:
        write_digest(home, path, digest_format.without_turns(files.read_text(path) or "", lines))


def write_within_limit(home: Home, path: str, text: str) -> None:
    """Replace a digest's text, less the oldest turns beyond `maxEntries`, which join the evicted ones.

    Hold the lock. Raises ReadError, WriteError.
    """
    settings = home.settings()
    turns = digest_format.parse(text, path, os.path.basename(path).removesuffix(".md"))
    if evicted := sorted(turns, key=lambda turn: turn.at)[: -settings.max_entries]:
        candidates = os.path.join(os.path.dirname(path), CANDIDATES_NAME)
        older, blocks = files.read_text(candidates) or "", list(map(digest_format.as_evicted, evicted))
        files.write_text(candidates, digest_format.with_evicted(older, blocks, settings.max_candidates))
        text = digest_format.without_turns(text, {turn.line for turn in evicted})
    write_digest(home, path, text)


def _is_for(path: str, project: str | None) -> bool:
    """Tell whether this project's turns may go in the file: it is theirs, empty or absent."""
    try:
        with files.open_to_read(path) as file:
            head = file.read(_HEAD_BYTES).decode(errors="replace")
    except (FileNotFoundError, NotADirectoryError):
        return True
    except OSError as error:
        raise files.read_error(path, error) from error
    named = digest_format.project_of(head)
    if named is None and not head.startswith("<!-- "):  # the older plugin puts new turns above that line
        named = digest_format.project_of(files.read_text(path) or "")
    return not head or named == project


def _mark_as_written(home: Home, path: str) -> None:
    mark = os.path.join(written_folder(home), os.path.basename(path))
    with suppress(OSError, WriteError):  # it lies with the index, which may be deleted at any moment
        files.make_folder(written_folder(home), private=True)
        os.close(os.open(mark, os.O_CREAT | os.O_WRONLY | os.O_TRUNC, 0o600))
