"""Adding what was read from transcripts to the digests: each event once, and nothing that was removed."""

import os
from types import SimpleNamespace
from typing import NamedTuple

from memidx.context import Context
from memidx.core.digest_format import (
    Step,
    Turn,
    heading_line,
    later_than,
    note_lines,
    project_line,
    step_lines,
)
from memidx.core.speech import text_to_store
from memidx.core.transcript import Position, Reading, Transcript
from memidx.features.conversations.cleaning import Blanker, Stretch, with_answer_cut
from memidx.features.conversations.overlap import take_match
from memidx.features.conversations.placing import Place, register
from memidx.store import files
from memidx.store.conversation_state import file_stem
from memidx.store.digests import (
    CANDIDATES_NAME,
    check_room,
    digest_path,
    read_turns,
    readable_turns,
    remove_turns,
    size_of,
    write_within_limit,
)
from memidx.store.ledger import Ledger, number_of, project_number

_TITLE_CHARS = 200
_ENDING_CHARS = 4


class Progress(SimpleNamespace):
    """How far one transcript has been stored."""

    signature: str = ""  # of the transcript, when it was last read to its end
    position: Position | None = None
    folder: str | None = None  # where the conversation went on, if it left the project in which it began
    turn: int = 0  # the key of the turn that the position is in
    turn_at: str = ""
    turn_left_out: bool = False
    ending: int | None = None  # the `ending_of` the last event, if that is an answer


class ReadyPart(NamedTuple):
    """A reading, or a part of one, that is ready to be stored."""

    transcript: Transcript
    progress: Progress  # shared by all of the transcript's parts
    reading: Reading
    place: Place | None  # None if nothing of it is kept
    stretches: list[Stretch]


class Added(NamedTuple):
    """What one part added."""

    place: Place
    path: str
    host: str
    turns: int  # 0 if it only went on with one


def ending_of(answer: str) -> int:
    """Return a number for an answer's last few characters, by which a payload's copy of it is recognised."""
    return number_of(answer.rstrip()[-_ENDING_CHARS:])


def progress_of(ledger: Ledger, transcript: Transcript) -> Progress:
    """Return how far the transcript has been stored."""
    return Progress(**ledger.get("transcript", _name_of(transcript)) or {})


def record(context: Context, ledger: Ledger, parts: list[ReadyPart], dry_run: bool = False) -> list[Added]:
    """Store the parts, all or none, and return what they added.

    Raises WriteError; or ReadError for a digest, in which case the parts can still be stored apart.
    """
    added = []
    digests: dict[tuple[str, str | None], _Digest] = {}
    # Before the digests are locked: following a project that has moved takes the two locks in this order.
    for part in parts:
        if part.place and not (dry_run or part.place.ignored or _is_all_wiped(ledger, part, part.place)):
            register(context, part.place)
    with ledger.changing():
        for part in parts:
            session = part.reading.header.session
            if part.place and (session, part.place.project) not in digests:
                taken = [digest.path for digest in digests.values()]
                digests[session, part.place.project] = _Digest(context, ledger, session, part.place, taken)
        for part in parts:
            if part.place:
                digest = digests[part.reading.header.session, part.place.project]
                if (turns := digest.take(part)) is not None:
                    added.append(Added(part.place, digest.path, part.transcript.host, turns))
            _advance(ledger, part)
        texts = {digest.path: text for digest in digests.values() if (text := digest.finish(dry_run))}
        ledger.append(texts)
    if context.settings.max_entries and texts and not dry_run:
        with ledger.changing():
            for path in filter(os.path.exists, texts):
                write_within_limit(context.home, path, files.read_text(path) or "")
    return added


def _is_all_wiped(ledger: Ledger, part: ReadyPart, place: Place) -> bool:
    wiped_at = ledger.get("project", project_number(place.project)) or ""
    return all(stretch.at <= wiped_at for stretch in part.stretches)


def _advance(ledger: Ledger, part: ReadyPart) -> None:
    """Note that the transcript has been read up to the end of the part."""
    progress, reading = part.progress, part.reading
    progress.position = reading.position
    progress.signature = "" if reading.more else part.transcript.signature
    if reading.events:
        last = reading.events[-1]
        progress.ending = ending_of(last.text) if last.kind == "answer" else None
    ledger.put("transcript", _name_of(part.transcript), vars(progress))


def _name_of(transcript: Transcript) -> int:
    return number_of(f"{transcript.host} {os.path.realpath(transcript.path)} {transcript.row}")


class _Digest:
    """What is about to be added to one digest. The file is read only if something else has changed it."""

    def __init__(
        self, context: Context, ledger: Ledger, session: str, place: Place, taken: list[str]
    ) -> None:
        self._context, self._ledger, self._place = context, ledger, place
        self.path = digest_path(context.home, session, place.project, taken)
        self._project, self._blanker = project_number(place.project), Blanker(ledger, place.project)
        self._known, self._size = ledger.digest(self.path), size_of(self.path)
        self._lines: list[str] = []
        self._unmatched: list[Turn] = []  # stored turns that came from no transcript, oldest first
        self._replaced: list[Turn] = []
        self._is_read_to_end = False
        if self._size is None:
            if self._known.newest_at:  # it was deleted
                ledger.keep_out("session", file_stem(session), self._known.newest_at)
            self._known = self._known._replace(last_turn=0, unmatched=None, notes=None)
        elif self._size != self._known.size or self._known.unmatched:
            self._read_stored_turns()
        marks = ledger.get("session", file_stem(session)), ledger.get("project", self._project)
        self._removed_until: str = max(mark or "" for mark in marks)

    def _read_stored_turns(self) -> None:
        known, turns = self._known, read_turns(self.path)
        if not turns or turns[-1].at != known.last_at:
            self._known = known._replace(last_turn=0)
        headings = set(known.unmatched or ())
        unmatched = [turn for turn in turns if turn.at > known.last_at or turn.at in headings]
        if unmatched:
            evicted = readable_turns(os.path.join(os.path.dirname(self.path), CANDIDATES_NAME))
            unmatched += [turn for turn in evicted if turn.project == self._place.project]
        self._unmatched = sorted(unmatched, key=lambda turn: turn.at)

    def take(self, part: ReadyPart) -> int | None:
        """Add the part's new events, and count the turns that they start; None if there are no events."""
        progress, turns, count_before = part.progress, 0, len(self._lines)
        notes = self._changed_notes(part.reading)
        self._is_read_to_end = not part.reading.more
        for number, stretch in enumerate(part.stretches):
            if stretch.key or not progress.turn:
                progress.turn, progress.turn_at = stretch.key or number_of(stretch.at), stretch.at
                is_withheld = stretch.private or self._place.ignored
                progress.turn_left_out = is_withheld or self._is_stored_already(part.stretches, number)
            steps = [step for key, step in stretch.steps if self._ledger.is_new(self._project, key)]
            is_removed = progress.turn_at <= self._removed_until or self._place.ignored
            if steps and not (progress.turn_left_out or is_removed or stretch.is_host_command):
                turns += self._add_steps(progress.turn, stretch.at, steps, notes)
                notes = {}
        if "title" in notes and self._known.last_turn and not self._place.ignored:  # it may come last
            self._add_notes({"title": notes["title"]})
        return turns if len(self._lines) > count_before else None

    def _is_stored_already(self, stretches: list[Stretch], number: int) -> bool:
        """Tell whether a stored turn stands for that stretch's. One that is a mere excerpt makes way."""
        stretch = stretches[number]
        match = take_match(self._unmatched, stretch, stretches[number + 1 :]) if self._unmatched else None
        if match and match.is_excerpt and stretch.at > self._removed_until:
            self._replaced.append(match.turn)
            return False
        return match is not None

    def _add_steps(self, turn: int, at: str, steps: list[Step], notes: dict[str, str]) -> bool:
        """Add steps of a turn, and tell whether they start it in this digest."""
        known = self._known
        if not (self._size or self._lines):
            self._lines.append(project_line(self._place.project))
            self._add_notes(notes)
            notes = {}
        if starts := known.last_turn != turn:
            at = later_than(known.last_at, at)
            self._known = self._known._replace(newest_at=max(known.newest_at, at), last_at=at, last_turn=turn)
            self._lines.append(heading_line(at))
        self._add_notes(notes)
        steps = with_answer_cut(self._blanker.steps(steps), self._context.settings.assistant_max_chars)
        self._lines.append(step_lines(steps))
        return starts

    def _changed_notes(self, reading: Reading) -> dict[str, str]:
        """Return what the digest does not yet say of the conversation as a whole."""
        header, scan = reading.header, self._context.settings.sensitive_scan
        notes = {
            "host": header.host,
            "branch": self._blanker.text(text_to_store(header.branch or "", _TITLE_CHARS, scan)),
            "title": self._blanker.text(text_to_store(header.title or "", _TITLE_CHARS, scan)),
        }
        written = self._known.notes or {}
        if header.scripted or "scripted" in written:
            notes["scripted"] = "yes" if header.scripted else "no"
        return {
            name: value for name, value in notes.items() if value and written.get(name) != number_of(value)
        }

    def _add_notes(self, notes: dict[str, str]) -> None:
        if notes:
            self._lines.append(note_lines(notes))
            hashes = {name: number_of(value) for name, value in notes.items()}
            self._known = self._known._replace(notes=(self._known.notes or {}) | hashes)

    def finish(self, dry_run: bool) -> str:
        """Take out the turns that are replaced, note all in the ledger, and return the text to append."""
        text = "".join(self._lines)
        if not dry_run:
            # If the process is killed after this, the transcript is read again and gives the fuller turns.
            remove_turns(self._context.home, self.path, self._replaced)
        if text or self._size is not None:
            size = (size_of(self.path) or 0) + len(text.encode())
            check_room(self.path, size)
            unmatched = None if self._is_read_to_end else [x.at for x in self._unmatched if x.session]
            self._ledger.put_digest(self.path, self._known._replace(size=size, unmatched=unmatched))
        return text
