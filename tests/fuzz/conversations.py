"""What must hold for any transcript of any host, and for whatever is in memidx's own small files."""

import json
import re
import sqlite3
from contextlib import chdir, closing, suppress

from memidx import MemidxError
from memidx.agent.conversation import Conversation
from memidx.features.conversations.importing import import_conversations
from memidx.hosts.install.receipts import read_receipts
from memidx.hosts.transcripts import HOSTS, reader_for
from memidx.hosts.transcripts.compression import zstd
from memidx.store.unread import unread_sources
from memidx.web.adjustments import read_adjustments
from tests.fuzz.support import parts, throw_away_memory, with_values_swapped
from tests.hosts.transcripts.samples import OPENCODE_SCHEMA, append, read
from tests.support import write


def lay_out(host, folder, lines):
    """Write the lines as the host would, yielding the file after each."""
    if host != "opencode":
        is_packed = host == "dsh" and len(lines) % 2
        for line in lines:
            data = f"{line}\n".encode()
            yield append(
                folder / ("s.zstd" if is_packed else "s.jsonl"), zstd.compress(data) if is_packed else data
            )
        return
    with closing(sqlite3.connect(folder / "opencode.db", isolation_level=None)) as database:
        database.executescript(f"PRAGMA synchronous = OFF; {OPENCODE_SCHEMA}")
        message = None
        for number, line in enumerate(lines, 100):
            if '"role"' in line:
                message = f"m{number}"
                database.execute("INSERT INTO message VALUES (?, 's1', ?, ?)", [message, number, line])
            else:
                database.execute(
                    "INSERT INTO part VALUES (?, ?, ?, ?)", [f"p{number}", message, number, line]
                )
    yield folder / "opencode.db"


class OneTranscript:
    """Gives an import one file as having run in `project`, so that no input names a real folder."""

    def __init__(self, host, file, project):
        self.reader, self.file, self.project = reader_for(host), file, project

    def find(self, _):
        return self.reader.in_file(self.file)

    def read_all(self, transcript, position):
        for reading in self.reader.read_all(transcript, position):
            yield reading._replace(header=reading.header._replace(cwd=self.project))


def transcripts(text):
    """Reading on gives what one reading does. What is read can be stored and shown, and is stored once."""
    host, records, swaps = parts(text, 3)
    if host not in HOSTS:
        return
    with throw_away_memory() as (opened, folder):
        events, position = [], None
        for file in lay_out(host, folder.parent.parent, with_values_swapped(records, swaps).split("\n")):
            reading = read(host, file, position)
            events, position = events + reading.events, reading.position
        whole = read(host, file)
        assert [x._replace(at="") for x in events] == [x._replace(at="") for x in whole.events]
        assert all(type(x) is str for event in events for x in (event.key, event.at, event.text, event.error))
        assert all(x is None or type(x) in (str, bool) for x in whole.header)
        if len(text) % 4:  # the index is slow to build
            return
        readers = OneTranscript(host, file, opened.project)
        added = import_conversations(opened.context, readers)
        assert len(opened.turns(10**6)) == added.turns
        opened.recent()
        file.touch()
        assert import_conversations(opened.context, readers).turns == 0
        assert sorted(x.name for x in folder.parent.iterdir()) == [folder.name]


RECORDS = {
    "given": "home/memidx/given/session.json",
    "state": "home/memidx/conversations/session.json",
    "unread": "home/memidx/unread/session.json",
    "undo": "home/memidx/captured.undo",
    "listing": "home/memidx/index/sessions.json",
    "pins": "home/memidx/pins.txt",
    "adjustments": "home/memidx/adjustments.jsonl",
    "receipts": "home/memidx/installed.json",
    "marker": "project/.dsh-memory/forgotten-1.json",
}


def records(text):
    """A damaged ledger, marker or other record is passed over or refused by name, and costs no fact."""
    name, content, swaps = parts(text, 3)
    content = with_values_swapped(content, swaps)
    if name not in RECORDS or re.search(r"[/\\]|\.\.", content):  # no input may name a real file
        return
    with throw_away_memory() as (opened, folder), chdir(folder.parent.parent):
        root = folder.parent.parent
        write(folder / "MEMORY.md", "- Use tabs. <!-- id:m001 topic:indent -->\n")
        digest = write(
            root / "home/memory/shortterm/earlier.md", "## 2026-10-01T08:30:00.000Z\n[user] Why?\n"
        )
        for word, path in {"DIGEST": digest, "FOLDER": digest.parent, "PROJECT": opened.project}.items():
            content = content.replace(f'"{word}"', json.dumps(str(path)))
        write(root / RECORDS[name], content)
        conversation = Conversation(opened, "session")
        for step in (
            lambda: conversation.prompted("Do we indent with tabs?"),
            lambda: list(conversation.briefer().prompted("Do we indent with tabs?")),
            conversation.finished,
            lambda: opened.given("session"),
            lambda: opened.conversations("all"),
            lambda: unread_sources(opened.store),
            lambda: read_adjustments(opened.store),
            lambda: read_receipts(opened.home),
            lambda: opened.history(scope="project"),
        ):
            with suppress(MemidxError):
                step()
        assert opened.save("new", "A new fact.").action == "created"
        assert "A new fact." in opened.briefing().text
        assert name == "marker" or "Use tabs." in opened.read()
        assert digest.exists()
