"""The format of turn digests: a heading with the time starts a turn, and a comment names the project."""

import re
from collections.abc import Callable
from typing import NamedTuple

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
        said = (("user", self.user), ("assistant", self.assistant))
        return "\n".join(f"[{speaker}] {text}" for speaker, text in said if text)


def _plain(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _blocks(text: str) -> list[str]:
    """Whatever precedes the first turn, and then each turn as it is written."""
    starts = [found.start() for found in re.finditer(rf"(?m)^{_HEADING}$", text)]
    return [text[start:end] for start, end in zip([0, *starts], [*starts, len(text)], strict=True)]


def _joined(blocks: list[str]) -> str:
    return "\n".join(block.strip("\n") + "\n" for block in blocks if block.strip())


def _project_line(project: str | None) -> str:
    return f"<!-- project:{project} -->\n" if project else ""


def _without_project(text: str) -> str:
    return re.sub(rf"(?m)^{_PROJECT}$\n?", "", text)


def project_of(text: str) -> str | None:
    """The line counts anywhere, since the older plugin puts a new turn above it."""
    found = re.search(rf"(?m)^{_PROJECT}$", _plain(text))
    return found and found[1]


def newest_time(text: str) -> str:
    return max(re.findall(rf"(?m)^{_HEADING}$", _plain(text)), default="")


def parse(text: str, path: str, session: str | None) -> list[Turn]:
    """In file order. With no `session` it is the file of evicted turns, where each names its own project."""
    preamble, *blocks = _blocks(_plain(text))
    turns, line, whole = [], preamble.count("\n") + 1, project_of(text)
    for block in blocks:
        heading, _, body = block.partition("\n")
        project = whole if session is not None else project_of(body)
        turns.append(Turn(heading[3:].rstrip(), *_speeches(body), project, session, path, line))
        line += block.count("\n")
    return turns


def _speeches(body: str) -> tuple[str, str]:
    unattributed, *rest = re.split(rf"(?m)^{_SPEAKER}", _without_project(body))
    said = {"user": [unattributed], "assistant": []}
    for speaker, text in zip(rest[::2], rest[1::2], strict=True):
        said[speaker].append(text)
    user, assistant = ("\n".join(filter(None, map(str.strip, texts))) for texts in said.values())
    return _unescaped(user), _unescaped(assistant)


def _escaped(text: str) -> str:
    # The older plugin ends a line at more characters than "\n".
    return re.sub(rf"(?m)^{_RESERVED}", r"\\", "\n".join(text.strip().splitlines()))


def _unescaped(text: str) -> str:
    return re.sub(rf"(?m)^\\{_RESERVED}", "", text) if "\\" in text else text


def with_turn(text: str, turn: Turn, most: int) -> tuple[str, list[str]]:
    """A session's file with the turn on top, and the turns, oldest first, that no longer fit in it."""
    preamble, *blocks = _blocks(_without_project(_plain(text)))
    escaped = turn._replace(user=_escaped(turn.user), assistant=_escaped(turn.assistant))
    blocks.insert(0, f"## {turn.at}\n{escaped.text}")
    project = _project_line(turn.project)
    evicted = [f"{at}\n{project}{body}" for at, _, body in (x.partition("\n") for x in blocks[most:])]
    return project + _joined([preamble, *blocks[:most]]), evicted[::-1]


def without_first_turn(text: str) -> str:
    preamble, _, *others = _blocks(_plain(text))
    return "".join([preamble, *others])


def with_evicted(text: str, evicted: list[str], most: int) -> str:
    """The file of evicted turns with these added. One that an unfinished eviction left is not added twice."""
    preamble, *blocks = _blocks(_plain(text))
    unique = dict.fromkeys(block.strip("\n") for block in [*blocks, *evicted])
    return _joined([preamble, *sorted(unique, key=lambda block: block.partition("\n")[0])[-most:]])


def evicted_parts(text: str) -> list[str]:
    """The file of evicted turns, cut before each turn, which names its own project."""
    return _blocks(_plain(text))


def without_projects(text: str, is_wiped: Callable[[str | None], bool]) -> str:
    """The file of evicted turns, less those of some projects."""
    preamble, *blocks = evicted_parts(text)
    kept = [block for block in blocks if not is_wiped(project_of(block))]
    return text if kept == blocks else _joined([preamble, *kept])


def with_project_moved(text: str, old: str, new: str) -> str:
    line = rf"(?m)^(\ufeff?<!-- project:){re.escape(old)}(?= -->[ \t\r]*$)"
    return re.sub(line, lambda found: found[1] + new, text)


def with_speech_changed(text: str, change: Callable[[str], str]) -> str:
    """Applies `change` to all that was said, and to no heading, project line or speaker's label."""
    structure = rf"(?m)^\ufeff?(?:{_HEADING}\r?$|{_PROJECT}\r?$|{_SPEAKER})"
    parts, done = [], 0
    for found in re.finditer(structure, text):
        parts += [change(text[done : found.start()]), found[0]]
        done = found.end()
    return "".join([*parts, change(text[done:])])
