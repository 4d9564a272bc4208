"""VS Code's transcripts: `workspaceStorage/<workspace>/GitHub.copilot-chat/transcripts/<id>.jsonl`.

They have Copilot CLI's records, with other tools and without the commands' exit codes.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from memidx.core.transcript import Transcript
from memidx.hosts.copilot.transcript import CopilotParser
from memidx.hosts.transcripts.events import Record
from memidx.hosts.transcripts.logs import LogReader
from memidx.hosts.transcripts.reader import MALFORMED
from memidx.hosts.vscode.folders import workspaces_folder
from memidx.hosts.vscode.hooks import HOOKS, MANY_EDITS_TOOL, replaced_files

_TRANSCRIPTS = "*/*.copilot-chat/transcripts/{}.jsonl"


class _Parser(CopilotParser):
    shell_tools = HOOKS.shell_tools

    def take(self, record: Record) -> bool:
        known = super().take(record)
        if record["type"] == "session.start" and not self.header.cwd:
            self.header = self.header._replace(cwd=_workspace_of(Path(self.transcript.path)))
        return known

    def edited_files(self, tool: str, arguments: Any) -> list[str]:
        if tool == MANY_EDITS_TOOL:
            return replaced_files(arguments)
        if tool in HOOKS.writing_tools and "filePath" in arguments:
            return [arguments["filePath"]]
        return super().edited_files(tool, arguments)


def _workspace_of(file: Path) -> str | None:
    """Return the local folder that the transcript's workspace had open, if it was a single one."""
    from urllib.request import url2pathname  # slow to import, and needed once for a conversation

    with suppress(OSError, *MALFORMED):
        folder = urlsplit(json.loads((file.parents[2] / "workspace.json").read_bytes())["folder"])
        if folder.scheme == "file" and not folder.netloc:
            return url2pathname(folder.path.replace("%3A", ":", 1))
    return None


class _Reader(LogReader):
    host = "vscode"
    parser = _Parser

    def files(self) -> Iterable[Path]:
        return Path(workspaces_folder()).glob(_TRANSCRIPTS.format("*"))

    def is_own(self, record: Record) -> bool:
        return record["type"] == "session.start" and "vscodeVersion" in record["data"]

    def of_session(self, session: str, cwd: str) -> Transcript | None:
        return self.newest(Path(workspaces_folder()), _TRANSCRIPTS, session)


READER = _Reader()
