"""Marks of the conversations whose transcripts may hold more than is stored, for a later hook to follow."""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from memidx.errors import ReadError
from memidx.store import files
from memidx.store.conversation_state import file_stem
from memidx.store.home import Home


class TranscriptSource(NamedTuple):
    """What a hook knows of where its conversation's transcript is."""

    host: str
    session: str
    directory: str
    path: str = ""  # empty if the host names none


def mark_unread(home: Home, source: TranscriptSource) -> None:
    """Leave a mark for the conversation. It is not synced: an import makes up for one that is lost."""
    files.make_folder(_folder(home), private=True)
    files.keep_out_of_git(home.own_folder)
    path = _mark_path(home, source)
    with files.writing(path), open(path, "w", encoding="utf-8") as file:
        json.dump(source, file)


def mark_read(home: Home, source: TranscriptSource) -> None:
    """Remove the conversation's mark. Raises WriteError."""
    files.remove(_mark_path(home, source))


def unread_sources(home: Home) -> list[TranscriptSource]:
    """Return the marked conversations. Raises ReadError."""
    sources = []
    for name in files.names_in(_folder(home)):
        with suppress(ReadError, ValueError, TypeError):
            sources.append(TranscriptSource(*json.loads(files.read_plain(os.path.join(_folder(home), name)))))
    return sources


def _folder(home: Home) -> str:
    return os.path.join(home.own_folder, "unread")


def _mark_path(home: Home, source: TranscriptSource) -> str:
    return os.path.join(_folder(home), f"{file_stem(source.session)}.json")
