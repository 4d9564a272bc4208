"""The format of digests: a heading with the time starts a turn, and a label each of its steps.

Turns are appended, but older versions put the newest on top: only the headings tell their order.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from memidx.core.journal.records import timestamp
from memidx.core.speech import shortened
from memidx.core.text import BOM, without_bom

_TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z"
_HEADING = rf"## ({_TIME})[ \t]*"
_PROJECT = r"<!-- project:(.+) -->[ \t]*"
# The newer notes and labels have shapes that no log or page pasted into an older digest is likely to have.
_NOTE_NAME = r"<!-- conversation:(host|branch|title|scripted|session) "
_NOTE = rf"{_NOTE_NAME}(.*) -->[ \t]*"
_LABEL = r"\[(user|assistant|command:(?:ok|failed|started|error)|file:changed)\](?: |$)"
# A line of text that would be read as one of those gets a backslash in front.
_RESERVED = rf"(?=\\*(?:{_HEADING}$|<!-- project:|{_NOTE_NAME}|{_LABEL}))"

StepKind = Literal["prompt", "answer", "command", "file"]

_ERROR_LABEL = "command:error"
# What each label starts: a kind of step, and whether it failed.
_MEANINGS: dict[str, tuple[StepKind, bool | None]] = {
    "user": ("prompt", None),
    "assistant": ("answer", None),
    "command:ok": ("command", False),
    "command:failed": ("command", True),
    "command:started": ("command", None),
    "file:changed": ("file", None),
}
_LABELS = {meaning: label for label, meaning in _MEANINGS.items()}
_TITLE_CHARS = 80


class Step(NamedTuple):
    """One thing that was typed, said, run or changed in a turn."""

    kind: StepKind
    text: str  # for a file, its path: relative, with "/", if it lies in the project
    line: int = 0  # in the digest
    failed: bool | None = None  # of a command, if its outcome is known
    error: str = ""  # the telling lines of a failed command's output


class Turn(NamedTuple):
    """What the person typed and the assistant answered. `project` is None in the older plugin's files."""

    at: str
    user: str  # empty if nobody typed, as when a background task's end woke the agent
    assistant: str  # all that it said
    project: str | None
    session: str | None  # None once it has been evicted
    path: str
    line: int
    steps: tuple[Step, ...] = ()  # in order, what `user` and `assistant` hold among them
    host: str | None = None
    branch: str | None = None
    title: str | None = None  # the conversation's, if the host gave it one
    scripted: bool = False  # whether a script ran the conversation

    @property
    def text(self) -> str:
        """Return what was said, each part after its speaker's label."""
        said = (("user", self.user), ("assistant", self.assistant))
        return "\n".join(f"[{speaker}] {text}" for speaker, text in said if text)


class Conversation(NamedTuple):
    """What one digest says of its conversation as a whole."""

    session: str  # the digest's name, without ".md"
    path: str
    project: str | None
    title: str  # the host's, or else the start of the first prompt
    host: str | None
    branch: str | None  # the latest
    first_at: str
    last_at: str
    turns: int
    scripted: bool


def _with_plain_newlines(text: str) -> str:
    """Return the text with LF line ends and no byte order mark."""
    return without_bom(text).replace("\r\n", "\n").replace("\r", "\n")


def _split_at_turns(text: str) -> list[str]:
    """Return whatever precedes the first turn, and then each turn as it is written."""
    starts = [found.start() for found in re.finditer(rf"(?m)^{_HEADING}$", text)]
    return [text[start:end] for start, end in zip([0, *starts], [*starts, len(text)], strict=True)]


def _join_blocks(blocks: list[str]) -> str:
    return "\n".join(block.strip("\n") + "\n" for block in blocks if block.strip())


def project_line(project: str | None) -> str:
    """Return the line that names a digest's project; nothing for no project."""
    return f"<!-- project:{project} -->\n" if project else ""


def project_of(text: str) -> str | None:
    """Return the project that the text names. Any line counts: the older plugin puts new turns above it."""
    found = re.search(rf"(?m)^{_PROJECT}$", _with_plain_newlines(text))
    return found and found[1]


def parse(text: str, path: str, session: str | None) -> list[Turn]:
    """Return the turns in file order. With no `session` they are evicted ones, each naming its project."""
    text = _with_plain_newlines(text)
    preamble, *blocks = _split_at_turns(text)
    # A branch holds from the turn in which it is noted. Of the other notes, the last holds for all turns.
    notes, branch = _notes(text), _notes(preamble).get("branch")
    turns, line, whole = [], preamble.count("\n") + 1, project_of(text)
    for block in blocks:
        heading, _, body = block.partition("\n")
        steps, own_notes = _steps(body, line + 1), _notes(body)
        branch = own_notes.get("branch", branch)
        about = notes if session is not None else own_notes
        turn = Turn(
            at=heading[3:].rstrip(),
            user="\n".join(step.text for step in steps if step.kind == "prompt"),
            assistant="\n".join(step.text for step in steps if step.kind == "answer"),
            project=whole if session is not None else project_of(body),
            session=session,
            path=path,
            line=line,
            steps=steps,
            host=about.get("host"),
            branch=branch if session is not None else own_notes.get("branch"),
            title=about.get("title"),
            scripted=about.get("scripted") == "yes",
        )
        turns.append(turn)
        line += block.count("\n")
    return turns


def summary(turns: list[Turn]) -> Conversation | None:
    """Return what a session's turns, in any order, say of their conversation; None if there are none."""
    if not turns:
        return None
    turns = sorted(turns, key=lambda turn: turn.at)
    first, last = turns[0], turns[-1]
    opening = next((turn.user for turn in turns if turn.user), first.assistant)
    return Conversation(
        session=last.session or "",
        path=last.path,
        project=last.project,
        title=last.title or shortened(" ".join(opening[: 4 * _TITLE_CHARS].split()), _TITLE_CHARS),
        host=last.host,
        branch=last.branch,
        first_at=first.at,
        last_at=last.at,
        turns=len(turns),
        scripted=last.scripted,
    )


def _notes(text: str) -> dict[str, str]:
    """Return the last value that the text notes under each name."""
    return dict(re.findall(rf"(?m)^{_NOTE}$", text)) if "<!-- conversation:" in text else {}


def _steps(body: str, line: int) -> tuple[Step, ...]:
    """Return the steps in a turn's body, which starts on this line. Text before any label is a prompt."""
    unlabelled, *rest = re.split(rf"(?m)\n{_LABEL}", f"\n{body}")
    steps = [Step("prompt", _step_text(unlabelled), line)]
    line += unlabelled.count("\n")
    for label, written in zip(rest[::2], rest[1::2], strict=True):
        text = _step_text(written)
        if label != _ERROR_LABEL:
            kind, failed = _MEANINGS[label]
            steps.append(Step(kind, text, line, failed))
        elif steps[-1].kind == "command":
            steps[-1] = steps[-1]._replace(error=f"{steps[-1].error}\n{text}".strip())
        line += written.count("\n") + 1
    return tuple(step for step in steps if step.text)


def _step_text(written: str) -> str:
    """Return what follows a label, without the comments and the backslashes that are the format's own."""
    if "\n<!-- " in written:
        written = re.sub(rf"(?m)\n(?:{_PROJECT}|{_NOTE})$", "", written)
    return _unescaped(written.strip())


def _escaped(text: str) -> str:
    """Put a backslash before each line that would be read as a heading, a comment of ours or a label."""
    text = "\n".join(text.strip().splitlines())  # the older plugin ends a line at more characters than "\n"
    return re.sub(rf"(?m)\n{_RESERVED}", r"\n\\", f"\n{text}")[1:]


def _unescaped(text: str) -> str:
    return re.sub(rf"(?m)^\\{_RESERVED}", "", text) if "\\" in text else text


def later_than(previous: str, at: str) -> str:
    """Return a turn's time, moved to just after that of the turn before if need be, to keep their order."""
    return at if at > previous else timestamp(datetime.fromisoformat(previous) + timedelta(milliseconds=1))


def heading_line(at: str) -> str:
    """Return what starts a turn, with the blank line before it."""
    return f"\n## {at}\n"


def note_lines(notes: Mapping[str, str | None]) -> str:
    """Return a comment for each of the notes, such as `host` or `title`, that has a value."""
    return "".join(
        f"<!-- conversation:{name} {' '.join(value.split())} -->\n" for name, value in notes.items() if value
    )


def step_lines(steps: Iterable[Step]) -> str:
    """Return the steps as they are written. Nothing in their texts can pass for the format's own lines."""
    lines = []
    for step in steps:
        if step.text.strip():
            lines.append(f"[{_LABELS[step.kind, step.failed]}] {_escaped(step.text)}\n")
            if step.error:
                lines.append(f"[{_ERROR_LABEL}] {_escaped(step.error)}\n")
    return "".join(lines)


def without_turns(text: str, lines: Collection[int]) -> str:
    """Return a session's file without the turns that start on these lines, but with their comments."""
    preamble, *blocks = _split_at_turns(_with_plain_newlines(text))
    kept, line = [preamble], preamble.count("\n") + 1
    for block in blocks:
        if line not in lines:
            kept.append(block)
        elif comments := [x[0] for x in re.finditer(rf"(?m)^(?:{_PROJECT}|{_NOTE})$", block)]:
            kept[-1] = "\n".join([kept[-1].rstrip("\n"), *comments])
        line += block.count("\n")
    return _join_blocks(kept)


def as_evicted(turn: Turn) -> str:
    """Return a turn as it is written among the evicted ones, where each says whose it is."""
    notes = {"session": turn.session, "host": turn.host, "branch": turn.branch}
    about = project_line(turn.project) + note_lines(notes | {"scripted": "yes" if turn.scripted else None})
    return f"## {turn.at}\n{about}{step_lines(turn.steps)}"


def with_evicted(text: str, evicted: list[str], most: int) -> str:
    """Add turns to the file of evicted ones, keeping the newest `most`, or for 0 all. None is added twice."""
    preamble, *blocks = _split_at_turns(_with_plain_newlines(text))
    unique = dict.fromkeys(block.strip("\n") for block in [*blocks, *evicted])
    return _join_blocks([preamble, *sorted(unique, key=lambda block: block.partition("\n")[0])[-most:]])


def evicted_parts(text: str) -> list[str]:
    """Split the file of evicted turns into its preamble and its turns, each of which names its project."""
    return _split_at_turns(_with_plain_newlines(text))


def without_evicted(text: str, is_removed: Callable[[Turn], bool]) -> str:
    """Return the file of evicted turns without those for which `is_removed`, told their sessions, is true."""
    preamble, *blocks = evicted_parts(text)
    kept = [
        block
        for block in blocks
        if not is_removed(parse(block, "", None)[0]._replace(session=_notes(block).get("session")))
    ]
    return text if kept == blocks else _join_blocks([preamble, *kept])


def with_project_moved(text: str, old: str, new: str) -> str:
    """Return the text with each line that names the project `old` naming `new`."""
    line = rf"(?m)^({BOM}?<!-- project:){re.escape(old)}(?= -->[ \t\r]*$)"
    return re.sub(line, lambda found: found[1] + new, text)


def with_speech_changed(text: str, change: Callable[[str], str]) -> str:
    """Apply `change` to all that was said, and to no heading, project line or label."""
    fixed_note = r"<!-- conversation:(?:host|scripted|session) .*"
    structure = rf"(?m)^{BOM}?(?:{_HEADING}\r?$|{_PROJECT}\r?$|{fixed_note}|{_NOTE_NAME}|{_LABEL})"
    parts, done = [], 0
    for found in re.finditer(structure, text):
        parts += [change(text[done : found.start()]), found[0]]
        done = found.end()
    return "".join([*parts, change(text[done:])])
