"""Finding and reading the files that an import is pointed at."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from memidx import limits
from memidx.core.html_comments import split_comments
from memidx.core.text import without_bom
from memidx.errors import InputError, ReadError
from memidx.features.transfer.file_dates import FileDates
from memidx.features.transfer.note_links import linked_paths, with_links_followed
from memidx.features.transfer.pieces import Piece, Source, left_out, path_and_line
from memidx.features.transfer.read_jsonl import read_jsonl
from memidx.features.transfer.read_markdown import read_markdown, with_scope_of_folder
from memidx.store import files
from memidx.store.folder import CONFLICTS_NAME, JOURNAL_NAME
from memidx.store.page_files import INDEX_NAME
from memidx.texts import t

_INDEX = "MEMORY.md"
_NOTES_FOLDER = r"/(?:memory|agent-memory(?:-local)?/[^/]+)$"  # elsewhere, the links lead to a project's docs
_MARKDOWN = (".md", ".markdown", ".mdc")
_JSON = (".jsonl", ".json", ".ndjson")
_NOT_MEMORY = (CONFLICTS_NAME, JOURNAL_NAME, INDEX_NAME, "_log.md", "shortterm", "node_modules")


def read_pieces(path: str, scan: bool) -> list[Piece]:
    """Return the pieces in a file, a folder, or a MEMORY.md and the notes that it links to.

    In a folder, a file that cannot be used is only reported.
    """
    if os.path.isdir(path):
        return _read_folder(path, list(_walk(path)), scan)
    if not os.path.isfile(path):
        raise InputError(t("transfer.no_such", path=path))
    folder, name = os.path.split(path)
    if name == _INDEX and re.search(_NOTES_FOLDER, os.path.realpath(folder).replace(os.sep, "/")):
        notes = sorted(x for x in _listed_notes(path) if os.path.isfile(x) and x != os.path.normpath(path))
        if notes:
            return _read_folder(folder, [path, *notes], scan)
    return _read_file(path, scan, FileDates(path), is_listed=False)


def _listed_notes(index: str) -> set[str]:
    """Return the paths inside the index's folder that it links to outside comments; none if unreadable."""
    with suppress(ReadError):
        lines, _ = split_comments([f"{line}\n" for line in files.read_plain(index).split("\n")])
        folder = os.path.join(os.path.abspath(os.path.dirname(index)), "")
        return {x for x in linked_paths("".join(lines), index) if os.path.abspath(x).startswith(folder)}
    return set()


def _read_folder(path: str, found: list[str], scan: bool) -> list[Piece]:
    """Return the pieces in these files of a folder. Raises InputError if none can be read for notes."""
    root, index = os.path.join(os.path.realpath(path), ""), os.path.join(path, _INDEX)
    wanted = {x for x in found if x.lower().endswith((*_MARKDOWN, ".jsonl")) and os.path.isfile(x)}
    if not wanted:
        raise InputError(t("transfer.no_files", path=path))
    limits.check("import", sum(map(os.path.getsize, wanted)), limits.FILE_BYTES)
    dates = FileDates(path)
    listed = {note for file in wanted if os.path.basename(file) == _INDEX for note in _listed_notes(file)}
    pieces: list[Piece] = []
    for file in found:
        source = Source(file.encode(errors="replace").decode(), 1)
        if not os.path.realpath(file).startswith(root):  # a cloned folder must not steer the import elsewhere
            pieces.append(left_out(source, "skipped", t("transfer.link")))
        elif file not in wanted or os.path.basename(file) in _NOT_MEMORY:
            pieces.append(left_out(source, "skipped", t("transfer.other_file")))
        else:
            try:
                pieces += _read_file(file, scan, dates, os.path.normpath(file) in listed)
            except (InputError, ReadError) as error:
                pieces.append(left_out(source, "rejected", str(error)))
    memory_text = ""
    with suppress(ReadError):  # it is reported above
        memory_text = files.read_plain(index)
    return with_scope_of_folder(list(with_links_followed(pieces)), memory_text)


def _walk(top: str) -> Iterator[str]:
    """Yield the files under a folder, and the folders that are not entered. Hidden names are passed over.

    A MEMORY.md comes first, and so has the first claim on the budget.
    """

    def fail(error: OSError) -> None:
        raise files.read_error(error.filename, error) from error

    for folder, inner, names in os.walk(top, onerror=fail):
        not_entered = [x for x in inner if x in _NOT_MEMORY or os.path.islink(os.path.join(folder, x))]
        inner[:] = sorted(x for x in inner if x[0] != "." and x not in not_entered)
        for name in sorted(names + not_entered, key=lambda name: (name.upper() != "MEMORY.MD", name)):
            if name[0] != ".":
                yield os.path.join(folder, name)


def _read_file(path: str, scan: bool, dates: FileDates, is_listed: bool) -> list[Piece]:
    """Return one file's pieces in order, read as JSON lines or Markdown. Raises InputError, ReadError.

    `is_listed` says that an index links to it.
    """
    text, shown = files.read_text(path) or "", path.encode(errors="replace").decode()
    name, ending = os.path.splitext(os.path.basename(shown))
    if "\0" in text or ending.lower() == ".csv":
        raise InputError(t("transfer.unknown_format", path=shown))
    starts_like_json = without_bom(text).lstrip(" \r\n").startswith("{")
    source = Source(shown, 1, day=dates.day_of(path))
    if ending.lower() in _JSON or (ending.lower() not in _MARKDOWN and starts_like_json):
        pieces = read_jsonl(text, source)
    else:
        pieces = read_markdown(text, source, name, scan, is_listed and os.path.basename(path) != _INDEX)
    return sorted(pieces, key=path_and_line)
