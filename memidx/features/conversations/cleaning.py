"""Making a transcript's events into the steps that are stored."""

import re
from typing import NamedTuple

from memidx.core.digest_format import Step
from memidx.core.fingerprints import Fingerprint, Matcher
from memidx.core.speech import shortened, text_to_store
from memidx.core.transcript import Event
from memidx.features.conversations.placing import Place
from memidx.store.ledger import Ledger, number_of, project_number
from memidx.texts import t

_UNIQUE_KEY_CHARS = 20  # some providers number their calls, from `call_0` in every conversation
_HOST_COMMAND = r"/[\w:-]+(?: \S+)?"


class Stretch(NamedTuple):
    """As much of one turn as one reading holds."""

    key: int  # of the event that starts the turn; 0 if an earlier reading held that
    at: str
    steps: list[tuple[int, Step]]  # each with its event's key
    private: bool = False  # whether all of the prompt was

    @property
    def prompt(self) -> str:
        """What the person typed; empty if nobody did."""
        return next((step.text for _, step in self.steps if step.kind == "prompt"), "")

    @property
    def is_host_command(self) -> bool:
        """Whether it is only something like `/exit`, which the host took and no agent answered."""
        return len(self.steps) == 1 and re.fullmatch(_HOST_COMMAND, self.prompt) is not None


def stretches_of(events: list[Event], host: str, place: Place, scan: bool) -> list[Stretch]:
    """Return the events by turn, with nothing private and, given `scan`, no secrets."""
    stretches: list[Stretch] = []
    paths: dict[str, str] = {}
    for event in events:
        more = f" {event.at} {event.text}" if len(event.key) < _UNIQUE_KEY_CHARS else ""
        key = number_of(f"{host} {event.key}{more}")
        if event.kind != "file":
            text = text_to_store(event.text, 0, scan)
        elif not (text := paths.get(event.text, "")):
            text = paths[event.text] = text_to_store(place.relative(event.text), 0, scan)
        if event.kind in ("prompt", "wake"):
            stretches.append(Stretch(key, event.at, [], private=event.kind == "prompt" and not text))
        elif not stretches:
            stretches.append(Stretch(0, event.at, []))
        if event.kind != "wake" and text:
            error = event.error and text_to_store(event.error, 0, scan)
            stretches[-1].steps.append((key, Step(event.kind, text, 0, event.failed, error)))
    return stretches


def with_answer_cut(steps: list[Step], most: int) -> list[Step]:
    """Return a turn's steps with only the start of its last answer; or with all, if `most` is 0."""
    answers = [step for step in steps if step.kind == "answer"]
    if not (most and answers):
        return steps
    others = [step for step in steps if step.kind != "answer"]
    return [*others, answers[-1]._replace(text=shortened(answers[-1].text, most))]


class Blanker:
    """Replaces the texts of forgotten facts and pages, in what one project is about to store."""

    def __init__(self, ledger: Ledger, project: str | None) -> None:
        applies = (None, project_number(project))
        forgotten = [Fingerprint(*fields) for fields, only in ledger.values("forgotten") if only in applies]
        self._matcher = Matcher(forgotten) if forgotten else None

    def text(self, text: str) -> str:
        """Return the text without what was forgotten."""
        return self._matcher.replace(text, t("history.blank")) if text and self._matcher else text

    def steps(self, steps: list[Step]) -> list[Step]:
        """Return the steps without what was forgotten."""
        if not self._matcher:
            return steps
        return [step._replace(text=self.text(step.text), error=self.text(step.error)) for step in steps]
