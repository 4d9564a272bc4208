"""Reading the conversations that hosts keep. Each host's own format is in its `transcript` module."""

from collections.abc import Iterator
from pathlib import Path

from memidx.core.transcript import Transcript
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
