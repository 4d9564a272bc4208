"""How each host starts a hook's line and gives it the payload, so that `doctor` can do the same."""

import shutil
from typing import NamedTuple

# Cursor runs Claude Code's hooks as well as its own.
RUN_BY_CURSOR = ("cursor", "claude-code")
_IN_BASH = ("gemini", "qwen", "copilot")


class Launch(NamedTuple):
    """One way in which a host starts a hook."""

    command: list[str]
    stdin: str


def launches(host: str, line: str, payload: str, windows: bool) -> list[Launch]:
    """Return each way in which the host starts this line with a payload, which is one line of JSON."""
    if not windows:
        shell = "bash" if host in _IN_BASH else "sh"
        on_stdin = Launch([shell, "-c", line], payload)
        here_document = Launch([shell, "-c", f"{line} <<'CURSOR_HOOK_EOF'\n{payload}\nCURSOR_HOOK_EOF"], "")
        return [on_stdin, here_document] if host == "cursor" else [on_stdin]
    program = "pwsh" if shutil.which("pwsh") else "powershell"
    powershell = [program, "-NoProfile", "-NonInteractive", "-Command"]
    if host == "cursor":
        piped = f"$OutputEncoding = [System.Text.Encoding]::UTF8; @'\n{payload}\n'@ |"
        in_editor, in_cli = f"{piped} & {{ $input | {line} }}", f"{piped} & {line}"
        return [Launch([*powershell, script], "") for script in (in_editor, in_cli)]
    if host == "gemini":
        line += "; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }"
    if host == "qwen" and "||" in line:  # a project's line, which names no shell
        return [Launch(["cmd", "/d", "/s", "/c", line], payload)]
    return [Launch([*powershell, line], payload)]
