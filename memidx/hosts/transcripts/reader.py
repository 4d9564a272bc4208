"""What every host's reader can do."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path

from memidx.core.transcript import Position, Reading, Transcript
from memidx.errors import ReadError
from memidx.hosts.install.folders import from_variable, in_user_home
from memidx.texts import t

# What taking apart a record of an unexpected shape raises.
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)


class Reader(ABC):
    """Finds and reads one host's transcripts, and never changes them."""

    host: str

    @abstractmethod
    def files(self) -> Iterable[Path]:
        """Return the files in which the host keeps conversations on this machine."""

    @abstractmethod
    def recognises(self, file: Path) -> bool:
        """Tell from its contents whether a file is one of this host's transcripts."""

    @abstractmethod
    def in_file(self, file: Path) -> list[Transcript]:
        """Return the transcripts in one of the host's files: none if it is missing. Raises ReadError."""

    @abstractmethod
    def of_session(self, session: str, cwd: str) -> Transcript | None:
        """Return the transcript of the session that a hook names, if there is one. Raises ReadError."""

    @abstractmethod
    def read(self, transcript: Transcript, position: Position | None = None) -> Reading:
        """Return what follows the position, or starts the transcript if that no longer fits it.

        Raises ReadError if the file cannot be opened.
        """

    def on_machine(self) -> list[Transcript]:
        """Return all of the host's transcripts on this machine. Raises ReadError."""
        return [transcript for file in sorted(self.files()) for transcript in self.in_file(file)]

    def read_all(self, transcript: Transcript, position: Position | None = None) -> Iterator[Reading]:
        """Yield one reading after another, up to the transcript's present end. Raises ReadError."""
        while True:
            reading = self.read(transcript, position)
            yield reading
            if not reading.more:
                return
            position = reading.position


def host_folder(variable: str, *under_home: str) -> Path:
    """Return the folder that an environment variable names, or else the one in the user's home."""
    return Path(from_variable(variable) or in_user_home(*under_home))


def files_under(path: Path) -> Iterator[Path]:
    """Yield the path if it is a regular file, or else those anywhere under it, in order."""
    if path.is_file():
        yield path.absolute()
    for folder, folders, names in os.walk(path.absolute()):
        folders.sort()
        yield from filter(os.path.isfile, (Path(folder, name) for name in sorted(names)))


def unreadable(path: Path | str, cause: Exception) -> ReadError:
    """Return the error to raise for a transcript that cannot be opened."""
    return ReadError(t("store.unreadable", path=path, cause=getattr(cause, "strerror", None) or cause))
