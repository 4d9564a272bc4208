"""The format of turn digests: a heading with the time starts a turn, and a comment names the project."""

import re
from collections.abc import Callable
from typing import NamedTuple

from memidx.core.text import BOM, without_bom

_HEADING = r"## (\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z)[ \t]*"
_PROJECT = r"<!-- project:(.+) -->[ \t]*"
_SPEAKER = r"\[(user|assistant)\](?: |$)"
# A line of text that would be read as one of those gets a backslash in front.
_RESERVED = rf"(?=\\*(?:{_HEADING}$|<!-- project:|{_SPEAKER}))"


class Turn(NamedTuple):
    """What the person typed and the assistant answered. `project` is None in the older plugin's files."""

    at: str
    user: str
    assistant: str
    project: str | None
    session: str | None  # None once it has been evicted
    path: str
    line: int

    @property
    def text(self) -> str:
        """Return what was said, each part after its speaker's label."""
        said = (("user", self.user), ("assistant", self.assistant))
        return "\n".join(f"[{speaker}] {text}" for speaker, text in said if text)


def _with_plain_newlines(text: str) -> str:
    """Return the text with LF line ends and no byte order mark."""
    return without_bom(text).replace("\r\n", "\n").replace("\r", "\n")


def _split_at_turns(text: str) -> list[str]:
    """Return whatever precedes the first turn, and then each turn as it is written."""
    starts = [found.start() for found in re.finditer(rf"(?m)^{_HEADING}$", text)]
    return [text[start:end] for start, end in zip([0, *starts], [*starts, len(text)], strict=True)]


def _join_blocks(blocks: list[str]) -> str:
    return "\n".join(block.strip("\n") + "\n" for block in blocks if block.strip())


def _project_line(project: str | None) -> str:
    return f"<!-- project:{project} -->\n" if project else ""


def _without_project(text: str) -> str:
    return re.sub(rf"(?m)^{_PROJECT}$\n?", "", text)


def project_of(text: str) -> str | None:
    """Return the project that the text names. Any line counts: the older plugin puts new turns above it."""
    found = re.search(rf"(?m)^{_PROJECT}$", _with_plain_newlines(text))
    return found and found[1]


def newest_time(text: str) -> str:
    """Return the time of the latest turn, or "" if there is none."""
    return max(re.findall(rf"(?m)^{_HEADING}$", _with_plain_newlines(text)), default="")


def parse(text: str, path: str, session: str | None) -> list[Turn]:
    """Return the turns in file order. With no `session` they are evicted ones, each naming its project."""
    preamble, *blocks = _split_at_turns(_with_plain_newlines(text))
    turns, line, whole = [], preamble.count("\n") + 1, project_of(text)
    for block in blocks:
        heading, _, body = block.partition("\n")
        project = whole if session is not None else project_of(body)
        turns.append(Turn(heading[3:].rstrip(), *_prompt_and_answer(body), project, session, path, line))
        line += block.count("\n")
    return turns


def _prompt_and_answer(body: str) -> tuple[str, str]:
    unattributed, *rest = re.split(rf"(?m)^{_SPEAKER}", _without_project(body))
    said = {"user": [unattributed], "assistant": []}
    for speaker, text in zip(rest[::2], rest[1::2], strict=True):
        said[speaker].append(text)
    user, assistant = ("\n".join(filter(None, map(str.strip, texts))) for texts in said.values())
    return _unescaped(user), _unescaped(assistant)


def _escaped(text: str) -> str:
    """Put a backslash before each line that would be read as a heading, a project or a speaker."""
    # The older plugin ends a line at more characters than "\n".
    return re.sub(rf"(?m)^{_RESERVED}", r"\\", "\n".join(text.strip().splitlines()))


def _unescaped(text: str) -> str:
    return re.sub(rf"(?m)^\\{_RESERVED}", "", text) if "\\" in text else text


def with_turn(text: str, turn: Turn, most: int) -> tuple[str, list[str]]:
    """Return a session's file with the turn on top, and the turns, oldest first, that no longer fit."""
    preamble, *blocks = _split_at_turns(_without_project(_with_plain_newlines(text)))
    escaped = turn._replace(user=_escaped(turn.user), assistant=_escaped(turn.assistant))
    blocks.insert(0, f"## {turn.at}\n{escaped.text}")
    project = _project_line(turn.project)
    evicted = [f"{at}\n{project}{body}" for at, _, body in (x.partition("\n") for x in blocks[most:])]
    return project + _join_blocks([preamble, *blocks[:most]]), evicted[::-1]


def without_first_turn(text: str) -> str:
    """Return a session's file without its top turn, which is the newest."""
    preamble, _, *others = _split_at_turns(_with_plain_newlines(text))
    return "".join([preamble, *others])


def with_evicted(text: str, evicted: list[str], most: int) -> str:
    """Add turns to the file of evicted ones, keeping the newest `most`. None is added twice."""
    preamble, *blocks = _split_at_turns(_with_plain_newlines(text))
    unique = dict.fromkeys(block.strip("\n") for block in [*blocks, *evicted])
    return _join_blocks([preamble, *sorted(unique, key=lambda block: block.partition("\n")[0])[-most:]])


def evicted_parts(text: str) -> list[str]:
    """Split the file of evicted turns into its preamble and its turns, each of which names its project."""
    return _split_at_turns(_with_plain_newlines(text))


def without_projects(text: str, is_wiped: Callable[[str | None], bool]) -> str:
    """Return the file of evicted turns without those of the projects for which `is_wiped` is true."""
    preamble, *blocks = evicted_parts(text)
    kept = [block for block in blocks if not is_wiped(project_of(block))]
    return text if kept == blocks else _join_blocks([preamble, *kept])


def with_project_moved(text: str, old: str, new: str) -> str:
    """Return the text with each line that names the project `old` naming `new`."""
    line = rf"(?m)^({BOM}?<!-- project:){re.escape(old)}(?= -->[ \t\r]*$)"
    return re.sub(line, lambda found: found[1] + new, text)


def with_speech_changed(text: str, change: Callable[[str], str]) -> str:
    """Apply `change` to all that was said, and to no heading, project line or speaker's label."""
    structure = rf"(?m)^{BOM}?(?:{_HEADING}\r?$|{_PROJECT}\r?$|{_SPEAKER})"
    parts, done = [], 0
    for found in re.finditer(structure, text):
        parts += [change(text[done : found.start()]), found[0]]
        done = found.end()
    return "".join([*parts, change(text[done:])])
