"""OpenCode's transcripts: the rows of `session`, `message` and `part` in its SQLite database."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from memidx.core.patches import patched_files
from memidx.core.transcript import Header, Position, Reading, Transcript
from memidx.errors import ReadError
from memidx.hosts.transcripts.events import Events, Record, checksum, journal_time
from memidx.hosts.transcripts.reader import MALFORMED, Reader, host_folder, unreadable
from memidx.store.files import sqlite_uri

_EDITORS = ("write", "edit", "multiedit")
_BOOKKEEPING = (
    *("step-start", "step-finish", "reasoning", "snapshot", "patch", "file", "agent", "subtask"),
    *("compaction", "retry"),
)
# A session's own time does not change with each part.
_SESSIONS = """
    SELECT id, max(time_updated, coalesce((
        SELECT max(part.time_updated) FROM part WHERE part.message_id IN (
            SELECT id FROM message WHERE session_id = session.id ORDER BY time_created DESC, id DESC LIMIT 2)
    ), 0)) AS changed FROM session
"""
_MESSAGES_AFTER = """
    SELECT id, time_created, data FROM message
    WHERE session_id = :session AND (time_created, id) > (:time, :id) ORDER BY time_created, id
"""
_ANSWER_AFTER = """
    SELECT 1 FROM message WHERE session_id = :session AND (time_created, id) > (:time, :id)
    AND json_valid(data) AND json_extract(data, '$.role') = 'assistant' LIMIT 1
"""


class _Session:
    """One reading of a session. Rows change until their message is finished, so only then is it passed."""

    def __init__(self, database: sqlite3.Connection, header: Header, position: Position) -> None:
        self.database, self.header = database, header
        self.passed = {"time": int(position["time"]), "id": str(position["id"])}
        self.taken = set(position["taken"])  # the parts already read, of the message after that one
        self.events = Events(position["unprompted"])
        self.skipped = 0

    def read(self) -> Reading:
        for row in self.database.execute(_MESSAGES_AFTER, self.passed | {"session": self.header.session}):
            here = {"time": row["time_created"], "id": row["id"]}
            try:
                if not self._take_message(here, json.loads(row["data"])):
                    break
            except MALFORMED:
                self.skipped += 1
            self.passed, self.taken = here, set()
            if self.events.full:
                break
        position = self.passed | {"taken": sorted(self.taken), "unprompted": self.events.unprompted}
        return Reading(self.header, self.events.found, position, self.skipped, self.events.full)

    def _take_message(self, here: Record, message: Record) -> bool:
        """Add the events of the message's finished parts, and tell whether it is finished itself."""
        finished = "completed" in message["time"] or self._is_answered_after(here)
        if message["role"] == "assistant" and message.get("summary"):
            return finished
        parts = self.database.execute(
            "SELECT id, data FROM part WHERE message_id = ? ORDER BY id", [here["id"]]
        )
        for number, row in enumerate(parts):
            if row["id"] in self.taken:
                continue
            try:
                part = json.loads(row["data"])
                if not finished and _is_being_written(part, message["role"]):
                    break
                # A fork gives its copies new ids, but keeps their times.
                self._take_part(part, message["role"], f"{here['time']}:{number}", here["time"])
            except MALFORMED:
                self.skipped += 1
            self.taken.add(row["id"])
        return finished

    def _is_answered_after(self, here: Record) -> bool:
        found = self.database.execute(_ANSWER_AFTER, here | {"session": self.header.session})
        return found.fetchone() is not None

    def _take_part(self, part: Record, role: str, place: str, at: int) -> None:
        if part["type"] == "tool":
            self._take_call(part["tool"], part["state"], f"{place}:{part['callID']}")
        elif part["type"] == "text":
            key = f"{place}:{checksum(part['text']):08x}"
            from_host = part.get("synthetic") or part.get("ignored")
            if role == "assistant" and not from_host:
                self.events.answer(key, part.get("time", {}).get("start", at), part["text"])
            elif role == "user" and not from_host:
                self.events.prompt(key, at, part["text"])
            elif (
                role == "user" and not self.taken and not part.get("metadata", {}).get("compaction_continue")
            ):
                self.events.begin_turn()
        elif part["type"] not in _BOOKKEEPING:
            self.skipped += 1

    def _take_call(self, tool: str, state: Record, key: str) -> None:
        if state["status"] != "completed":  # refused, cut off or, for an edit, failed
            return
        at, given = state["time"]["start"], state["input"]
        if tool == "bash":
            failed = state["metadata"].get("exit", 0) != 0  # null after a timeout
            self.events.command(key, at, given["command"], failed, state["output"])
        elif tool in _EDITORS:
            self.events.files(key, at, [given["filePath"]], self.header.cwd)
        elif tool == "apply_patch":
            self.events.files(key, at, patched_files(given["patchText"]), self.header.cwd)


def _is_being_written(part: Record, role: str) -> bool:
    if part["type"] == "tool":
        return part["state"]["status"] in ("pending", "running")
    return part["type"] == "text" and role == "assistant" and "end" not in part.get("time", {})


class _Reader(Reader):
    host = "opencode"

    def files(self) -> Iterable[Path]:
        return (host_folder("XDG_DATA_HOME", ".local", "share") / "opencode").glob("opencode*.db")

    def recognises(self, file: Path) -> bool:
        if file.suffix != ".db":
            return False
        try:
            with _opened(file) as database:
                database.execute(
                    "SELECT session.directory, message.data, part.data FROM session, message, part LIMIT 0"
                )
        except ReadError:
            return False
        return True

    def in_file(self, file: Path) -> list[Transcript]:
        return self._sessions(file, "ORDER BY time_created")

    def of_session(self, session: str, cwd: str) -> Transcript | None:
        return next((x for file in self.files() for x in self._sessions(file, "WHERE id = ?", session)), None)

    def _sessions(self, file: Path, clause: str, *values: str) -> list[Transcript]:
        if not file.exists():
            return []
        with _opened(file) as database:
            rows = database.execute(_SESSIONS + clause, values).fetchall()
        return [
            Transcript(self.host, str(file), x["id"], str(x["changed"]), journal_time(x["changed"]))
            for x in rows
        ]

    def read(self, transcript: Transcript, position: Position | None = None) -> Reading:
        start = {"time": 0, "id": "", "taken": [], "unprompted": False}
        with _opened(Path(transcript.path)) as database:
            database.execute("BEGIN")  # so that all that is read is of one moment
            row = database.execute("SELECT * FROM session WHERE id = ?", [transcript.row]).fetchone()
            header = self._header(row) if row else Header(self.host, transcript.row)
            try:
                session = _Session(database, header, position or start)
            except MALFORMED:
                session = _Session(database, header, start)
            return session.read()

    def _header(self, session: sqlite3.Row) -> Header:
        untitled = session["title"].startswith(("New session - ", "Child session - "))
        subagent = session["parent_id"] is not None
        # `opencode run` forbids questions, because nobody is there to answer them.
        unattended = '{"permission":"question","pattern":"*","action":"deny"}' in (
            session["permission"] or ""
        )
        title = None if untitled else session["title"]
        return Header(self.host, session["id"], session["directory"], None, title, unattended, subagent)


@contextmanager
def _opened(file: Path) -> Iterator[sqlite3.Connection]:
    """Open the database without changing anything beside it. Raises ReadError, for its queries too."""
    # With no write-ahead log nobody has it open, and even a read-only connection would make one.
    mode = "mode=ro" if Path(f"{file}-wal").exists() else "mode=ro&immutable=1"
    try:
        with closing(sqlite3.connect(sqlite_uri(str(file.absolute()), mode), uri=True)) as database:
            database.row_factory = sqlite3.Row
            yield database
    except sqlite3.Error as error:
        raise unreadable(file, error) from error


READER = _Reader()
