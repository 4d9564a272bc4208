"""Reading the conversations that hosts keep. Each host's own format is in its `transcript` module."""

import warnings
from collections.abc import Iterator
from pathlib import Path

from memidx.core.transcript import Position, Reading, Transcript
from memidx.errors import MemidxWarning, ReadError
from memidx.hosts.registry import hosts_with, load_part
from memidx.hosts.transcripts.reader import Reader, files_under

HOSTS = hosts_with("transcript")


def reader_for(host: str) -> Reader:
    """Return the reader for one of `HOSTS`, loading no other."""
    reader: Reader = load_part(host, "transcript").READER
    return reader


def transcripts_at(path: Path) -> Iterator[Transcript]:
    """Yield the transcripts of any host in a file, or anywhere under a folder. Raises ReadError."""
    readers = [reader_for(host) for host in HOSTS]
    for file in files_under(path):
        for reader in readers:
            if reader.recognises(file):
                yield from reader.in_file(file)
                break


class AllReaders:
    """Every host's reader behind one face: the `Readers` that features are handed."""

    def find(self, path: str | None) -> Iterator[Transcript]:
        """Yield the transcripts at a path, or all on this machine. A host that fails is warned of."""
        if path is not None:
            yield from transcripts_at(Path(path))
            return
        for host in HOSTS:
            try:
                yield from reader_for(host).on_machine()
            except ReadError as error:
                warnings.warn(str(error), MemidxWarning, stacklevel=1)

    def read_all(self, transcript: Transcript, position: Position | None) -> Iterator[Reading]:
        """Yield one reading after another, from the position to the transcript's end. Raises ReadError."""
        return reader_for(transcript.host).read_all(transcript, position)
