"""Cursor's transcripts: `projects/<folder>/agent-transcripts/<id>.jsonl`, or `<id>/<id>.jsonl` there.

They hold no ids, no working directory and no tools' results, so whether an edit was made is not known.
"""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from memidx.core.transcript import Transcript
from memidx.hosts.transcripts.events import Record, inside, text_of
from memidx.hosts.transcripts.logs import LogReader, Parser

_FOLDER = "agent-transcripts"
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_TIME = re.compile(  # Tuesday, Apr 14, 2026, 3:05 PM (UTC+5:30)
    r"(?P<month>[A-Z][a-z]{2})[a-z]* (?P<day>\d+), (?P<year>\d{4}),? (?P<hour>\d+):(?P<minute>\d\d)\s"
    r"(?P<half>[AP]M) \(UTC(?:(?P<sign>[+-])(?P<hours>\d+)(?::(?P<minutes>\d\d))?)?\)"
)


class _Parser(Parser):
    def take(self, record: Record) -> bool:
        if record.get("role") not in ("user", "assistant"):
            return record.get("type") == "turn_ended"
        if self.offset == 0:
            file = Path(self.transcript.path)
            self.header = self.header._replace(
                cwd=_project_of(file), subagent=file.parent.name == "subagents"
            )
        content = record["message"]["content"]
        text = text_of(content)
        if record["role"] == "user":
            self._take_user(text)
            return True
        self.events.answer(self._key(text), self._time(), text.replace("[REDACTED]", ""))
        if isinstance(content, list):
            for block in content:
                if block["type"] == "tool_use" and block["name"] == "Shell":
                    command = block["input"]["command"]
                    self.events.command(self._key(command), self._time(), command, None)
        return True

    def _take_user(self, text: str) -> None:
        self.notes["at"] = _iso_time(inside("timestamp", text.partition("<user_query>")[0]))
        typed = inside("user_query", text) if text.lstrip().startswith("<") else text
        self.events.begin_turn()
        self.events.prompt(self._key(typed), self._time(), typed)

    def _key(self, text: str) -> str:
        return self.chained_key(self.header.session, text)

    def _time(self) -> str:
        """Return the time of the turn's prompt or, if it gives none, of the file's last change."""
        return self.notes.get("at") or self.transcript.modified


def _iso_time(written: str) -> str | None:
    with suppress(ValueError):
        if not (time := _TIME.search(written)):
            return datetime.fromisoformat(written).isoformat()
        hour = int(time["hour"]) % 12 + (12 if time["half"] == "PM" else 0)
        day = f"{time['year']}-{_MONTHS.index(time['month']) + 1:02}-{time['day']:0>2}"
        zone = f"{time['sign'] or '+'}{time['hours'] or '':0>2}:{time['minutes'] or '00'}"
        return datetime.fromisoformat(f"{day}T{hour:02}:{time['minute']}{zone}").isoformat()
    return None


def _project_of(file: Path) -> str | None:
    """Return the folder after which the transcript's project is named, if exactly one fits."""
    name = next((_dashed(folder.parent.name) for folder in file.parents if folder.name == _FOLDER), "")
    root = "/"
    if os.name == "nt":
        drive, _, name = name.partition("-")
        root = f"{drive.upper()}:\\"
    found = _folders_named(root, name) if name else []
    return found[0] if len(found) == 1 else None


def _folders_named(parent: str, name: str) -> list[str]:
    """Return the folders under `parent` whose paths from there, once dashed, are `name`."""
    found = []
    with suppress(OSError), os.scandir(parent) as entries:
        for entry in entries:
            start = _dashed(entry.name)
            if start == name and entry.is_dir():
                found.append(entry.path)
            elif name.startswith(f"{start}-"):
                found += _folders_named(entry.path, name.removeprefix(f"{start}-"))
    return found


def _dashed(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")


class _Reader(LogReader):
    host = "cursor"
    parser = _Parser

    def files(self) -> Iterable[Path]:
        return _projects().glob(f"*/{_FOLDER}/**/*.jsonl")

    def is_own(self, record: Record) -> bool:
        return record["role"] in ("user", "assistant") and "content" in record["message"]

    def of_session(self, session: str, cwd: str) -> Transcript | None:
        return self.newest(_projects(), f"*/{_FOLDER}/**/{{}}.jsonl", session)


def _projects() -> Path:
    return Path.home() / ".cursor" / "projects"


READER = _Reader()
