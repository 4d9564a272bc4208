"""Finding in a conversation the commands that failed and were then put right, and what was done for that."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memidx.core.commands import error_kind, last_action, only_looks, runs, words_of
from memidx.core.digest_format import Step, Turn

_COMMANDS_TO_RETRY = 8  # what succeeds any later is other work
_SHARED_WORDS = 0.5


class Fix(NamedTuple):
    """A failure, and the command that then did the same job."""

    kind: str  # of the error
    turn: Turn
    failure: Step
    between: list[Step]  # what was said, changed and run with success on the way
    retry: Step


def fixes_in(turns: Sequence[Turn]) -> Iterator[Fix]:
    """Yield the fixes in one conversation's turns, oldest first. Everyday failures have none."""
    steps = [(turn, step) for turn in sorted(turns, key=lambda turn: turn.at) for step in turn.steps]
    for place, (turn, step) in enumerate(steps):
        if step.failed and (kind := error_kind(step.error)):
            following = (steps[later][1] for later in range(place + 1, len(steps)))
            if fix := _fix(kind, turn, step, following):
                yield fix


def _fix(kind: str, turn: Turn, failure: Step, following: Iterator[Step]) -> Fix | None:
    between: list[Step] = []
    commands = prompts = 0
    for step in following:
        commands += step.kind == "command"
        prompts += step.kind == "prompt"
        if commands > _COMMANDS_TO_RETRY or prompts > 1:
            break
        if step.kind != "command":
            between.append(step)
        elif step.failed is False and _does_the_same(failure.text, step.text):
            is_luck = step.text == failure.text and all(x.kind == "answer" for x in between)
            return None if is_luck else Fix(kind, turn, failure, between, step)
        elif step.failed is False and not only_looks(step.text):
            between.append(step)
    return None


def _does_the_same(failed: str, later: str) -> bool:
    """Tell whether a later command tries again what the failed one ended with, perhaps by other means."""
    wanted, words = last_action(failed), words_of(failed)
    if wanted.startswith("git "):  # its arguments vary, and its subcommand says it all
        return runs(later, wanted)
    return len(words & words_of(later)) >= _SHARED_WORDS * len(words) and only_looks(failed) >= only_looks(
        later
    )
