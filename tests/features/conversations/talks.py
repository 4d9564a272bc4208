"""Writing Claude Code's transcripts turn by turn, where it keeps them."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

from memidx.core.journal.records import timestamp
from tests.hosts.transcripts.samples import append, claude, claude_call, claude_result, lines


class Talk:
    """One conversation. Its clock starts `days_ago`, or with None is the real one."""

    def __init__(self, folder, session="session-1", days_ago=3, **fields):
        self.session = session
        self.file = Path.home() / ".claude" / "projects" / "any" / f"{session}.jsonl"
        self.fields = {"cwd": str(folder), "sessionId": session} | fields
        self.now = days_ago and datetime.now(UTC) - timedelta(days=days_ago)

    def add(self, *records):
        self.now = self.now and self.now + timedelta(seconds=10)
        about = self.fields | {"timestamp": timestamp(self.now)}
        append(self.file, lines(*(record | about | {"uuid": str(uuid4())} for record in records)))
        return self

    def ask(self, text):
        return self.add(claude("user", text))

    def say(self, text):
        return self.add(claude("assistant", text))

    def turn(self, prompt, answer="Done."):
        return self.ask(prompt).say(answer)

    def use(self, tool, output="", failed=False, **given):
        name = f"toolu_{uuid4()}"
        return self.add(claude_call(name, tool, **given), claude_result(name, output, failed))

    def fork(self, session):
        other = Talk(self.fields["cwd"], session)
        other.now = self.now
        append(other.file, self.file.read_bytes().replace(self.session.encode(), session.encode()))
        return other


def said(memory):
    return [(turn.user, turn.assistant) for turn in reversed(memory.turns(10**6))]


def is_stored(home, word):
    return any(word.encode() in file.read_bytes() for file in home.rglob("*") if file.is_file())
