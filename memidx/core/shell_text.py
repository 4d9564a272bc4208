"""What is worth keeping of a shell command and of its output, which is never a file's contents."""

import re

from memidx.core.speech import shortened

_MOST_LINES = 3
_LINE_CHARS = 200
_SCANNED_CHARS = 20_000  # at each end of the output

# These are compiled on first use: most turns have no failure, and a hook pays for every import.
_COLOURS = r"\x1b\[[0-9;?]*[A-Za-z]"
_TROUBLE = (
    r"(?:error|exception)s?\b|\b(?:err!|fatal|panic|fail(?:s|ed|ure)?\b|denied|refused|rejected|conflict\b"
    r"|cannot|can't|could not|couldn't|unable to|not found|no such|not a |not recognized|unknown|invalid"
    r"|unrecognized|undefined|timed out|killed|already (?:exists|in use)|does not exist|segmentation)"
    r"|[✗✘×]|错误|失败|无法|找不到"
)
_PLACE_IN_FILE = r"\s*(?:\[\S+\] )?\S+\.\w+(?::\d+){1,2}: \S"
_QUOTED_SOURCE = (
    r"""\s*(?:\d+\s*[|→\t]|[|^]|//|/\*|["'}])"""  # numbered, underlined, a comment, or data
    r"|[+<>#-](?!--? [A-Z])|@@"  # a diff or a comment, but not "--- FAIL"
    r"|(?:\t| {4})|\w+=\S*$|\S+:\d+:(?:\t| {2})"  # indented, a setting, or found by grep
    r"|.*(?:[{(;]$| := )"
)
_PROGRESS = r"\s*(?:=== |--- (?:PASS|SKIP)|ok\s|PASS|✓|\?\s|Traceback |(?:\[\S+\] )?\$ )"
_BARE_VERDICT = r"(?i)(?:\[\S+\] )?(?:\W*(?:error|task|command|build|fail|failed)\b)+\W*$|FAIL\t"
_HERE_DOCUMENT = r"""<<-?\s*["']?(\w+)"""
_WRITES_FILE = r"\bcat\b[^|;&]{0,500}>|\b(?:tee|apply_patch)\b"


def telling_lines(output: str, failed: bool = True) -> str:
    """Return the few lines of a failed command's output that say what went wrong.

    They are the first that name an error or a place in a file; failing those, the last line of prose,
    unless the command may not have `failed` at all.
    """
    if len(output) > 2 * _SCANNED_CHARS:
        head, tail = output[:_SCANNED_CHARS], output[-_SCANNED_CHARS:]
        output = head.rpartition("\n")[0] + "\n" + tail.partition("\n")[2]
    telling: list[str] = []
    verdict = last = ""
    for whole in re.sub(_COLOURS, "", output).splitlines():
        line = whole[: 2 * _LINE_CHARS].rstrip()
        names_place = re.match(_PLACE_IN_FILE, line)
        if not line or re.match(_PROGRESS, line) or (re.match(_QUOTED_SOURCE, line) and not names_place):
            continue
        last = _one_short_line(line)
        if re.match(_BARE_VERDICT, last):
            verdict = verdict or last
        elif (names_place or re.search(_TROUBLE, last.lower())) and last not in telling:
            telling.append(last)
            if len(telling) == _MOST_LINES:
                break
    return "\n".join(telling) or verdict or (last if failed else "")


def _one_short_line(line: str) -> str:
    line = line.strip()
    if len(line) <= _LINE_CHARS:
        return line
    # The cut falls between words, because half a secret would not be recognised and masked.
    return re.sub(r"[!-~]*…$", "", shortened(line, _LINE_CHARS)).rstrip() + "…"


def without_written_files(command: str) -> str:
    """Return the command with "…" for each here-document that it writes to a file."""
    if "<<" not in command:
        return command
    kept: list[str] = []
    closer = None
    for line in command.split("\n"):
        if closer is None:
            kept.append(line)
            if (opener := re.search(_HERE_DOCUMENT, line)) and re.search(_WRITES_FILE, line):
                closer = opener[1]
                kept.append("…")
        elif line.strip() == closer:
            kept.append(line)
            closer = None
    return "\n".join(kept)
