"""Cutting a turn into passages: pieces long enough to answer a question, and short enough to quote."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memidx.core.digest_format import Step
from memidx.core.masking import mask_secrets

PASSAGE_BYTES = 500

_LABELS = {"prompt": "[user] ", "answer": "[assistant] ", "command": "$ ", "file": "[changed] "}
_SPEAKER = r"(?m)^\[(?:user|assistant)\] "
_BREAKS = ("\n\n", "\n", ". ", "。", "; ", "；", "，", " ")  # the best first


class Passage(NamedTuple):
    """A run of short steps, or a piece of a long one. Each starts with a label that says what it is."""

    line: int  # in the digest
    text: str


def passages_of(steps: Sequence[Step], scan: bool) -> list[Passage]:
    """Return the passages of a turn's steps, in order. A step that only repeats an earlier one is left out.

    Given `scan`, secrets are masked: the older plugin stored them as they came.
    """
    passages: list[Passage] = []
    seen = set()
    for step in _masked(steps) if scan else steps:
        label, text = _LABELS[step.kind], _step_text(step)
        if text in seen:
            continue
        seen.add(text)
        if passages and len((joined := f"{passages[-1].text}\n{label}{text}").encode()) <= PASSAGE_BYTES:
            passages[-1] = Passage(passages[-1].line, joined)
            continue
        line = step.line
        for piece in _pieces(text):
            if not piece.isspace():
                passages.append(Passage(line, label + piece.strip()))
            line += piece.count("\n")
    return passages


def _masked(steps: Sequence[Step]) -> Sequence[Step]:
    """Return the steps without secrets. Mask before cutting, since half of a secret is not recognised."""
    if mask_secrets(whole := "\n".join(f"{x.text}\n{x.error}" for x in steps)) == whole:  # quicker at once
        return steps
    return [x._replace(text=mask_secrets(x.text), error=mask_secrets(x.error)) for x in steps]


def _step_text(step: Step) -> str:
    """Return what a step holds; for a command that failed, with its error."""
    return f"{step.text}\n[failed] {step.error}".rstrip() if step.failed else step.text


def without_speakers(text: str) -> str:
    """Return a passage's text without the labels that say who spoke."""
    return re.sub(_SPEAKER, "", text)


def _pieces(text: str) -> Iterator[str]:
    """Yield the text in pieces of about equal size, cut between paragraphs or sentences where possible."""
    usual = PASSAGE_BYTES * len(text) // len(text.encode())  # in characters
    start = 0
    while (count := round((len(text) - start) / usual)) > 1:
        size = (len(text) - start) // count
        end = start + size
        for mark in _BREAKS:
            if (found := text.rfind(mark, start + size * 2 // 3, start + size * 4 // 3)) > 0:
                end = found + len(mark)
                break
        yield text[start:end]
        start = end
    yield text[start:]
