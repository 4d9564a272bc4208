"""Handing past turns to an agent, for it to distil into facts and pages."""

import os
from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

from memidx.context import Context
from memidx.core.digest_format import Turn
from memidx.core.rendering import Masker, fact_line
from memidx.core.speech import PROMPT_CHARS, both_ends, in_own_tag, shortened
from memidx.errors import ProjectError
from memidx.features.conversations.newest import newest_sessions
from memidx.features.conversations.outdated import outdated_facts
from memidx.features.conversations.subjects import group_by_subject
from memidx.features.facts.searching import search
from memidx.store import files
from memidx.store.digests import CANDIDATES_NAME, digest_folder, readable_turns
from memidx.store.home import Home
from memidx.texts import t

_BATCHES_NAME = "compiled.txt"  # the turns that were handed over, one batch a line, without their text
_BATCH_TURNS = 40
_BATCH_BYTES = 8000  # hosts cut long output, and a turn that was cut off would still count as compiled
_RELATED_BYTES = 4000
_TURN_CHARS = 1500
_DETAIL_CHARS = 100
_FAILURES = 2
_RELATED = 2
_RELATED_CHARS = 300


class Compiled(NamedTuple):
    """One batch of turns, as a request to an agent to distil them."""

    text: str  # for the agent
    turns: int
    subjects: int
    remaining: int  # turns that are left for the next time


def compile_turns(context: Context, dry_run: bool, again: bool) -> Compiled:
    """Return the next batch of turns by subject, and note it as compiled unless it is a `dry_run`."""
    turns = {_turn_key(turn): turn for turn in _all_turns(context)}
    done = [batch for batch in _read_batches(context.home) if not batch.isdisjoint(turns)]
    compiled = set().union(*done)
    waiting = [turn for key, turn in turns.items() if key not in compiled]
    if again:
        batch = [turn for key, turn in turns.items() if done and key in done[-1]]
    else:
        batch = _first_batch(waiting)
    remaining = len(waiting) - (0 if again else len(batch))
    if not batch:
        return Compiled(t("sessions.nothing_to_compile"), 0, 0, remaining)
    masker, subjects = Masker(context.settings.sensitive_scan), group_by_subject(batch)
    lines, mentioned = [t("sessions.compile_request")], set[str]()
    for number, subject in enumerate(subjects, 1):
        lines += [
            "",
            t("sessions.subject", number=number),
            *_subject_lines(context, subject, masker, mentioned),
        ]
    if remaining:
        lines += ["", t("sessions.more_to_compile", count=remaining)]
    if not (dry_run or again):
        _record_batch(context.home, batch)
    return Compiled(in_own_tag("compile", lines + masker.notes()), len(batch), len(subjects), remaining)


def _all_turns(context: Context) -> list[Turn]:
    """Return this project's turns, evicted ones too, oldest first. Raises ProjectError."""
    root = context.require_project()
    if context.ignored:
        raise ProjectError(t("projects.is_ignored", path=root))
    evicted = readable_turns(os.path.join(digest_folder(context.home), CANDIDATES_NAME))
    identity = context.identity
    paths = newest_sessions(context.home, lambda project: project == identity)
    sessions = [evicted, *map(readable_turns, paths)]
    turns = (turn for session in sessions for turn in session if turn.project == identity and turn.text)
    return sorted(turns, key=lambda turn: turn.at)


def _turn_line(turn: Turn, masker: Masker) -> str:
    """Return what may last of a turn, as one line: its prompt, failures, changed files and conclusion."""

    def excerpt(text: str, most: int) -> str:
        return both_ends(" ".join(masker(both_ends(text, PROMPT_CHARS * 3)).split()), most)

    failures = [step for step in turn.steps if step.failed][-_FAILURES:]
    changed = dict.fromkeys(step.text for step in turn.steps if step.kind == "file")
    work = [f"[failed] {excerpt(x.text, _DETAIL_CHARS)}: {excerpt(x.error, _DETAIL_CHARS)}" for x in failures]
    if changed:
        work.append(f"[changed] {excerpt(', '.join(changed), 2 * _DETAIL_CHARS)}")
    room = _TURN_CHARS - sum(map(len, work))
    user = excerpt(turn.user, max(room // 3, room - len(turn.assistant)))
    answers, said = [step.text for step in turn.steps if step.kind == "answer"], ""
    while answers and (not said or len(answers[-1]) + len(said) < room - len(user)):
        said = f"{answers.pop()} {said}"  # the conclusion, and what fits before it
    said = excerpt(said, room - len(user))
    parts = [user and f"[user] {user}", *work, said and f"[assistant] {said}"]
    return " ".join([f"- {turn.at[:16]}Z", *filter(None, parts)])


def _subject_lines(context: Context, turns: list[Turn], masker: Masker, mentioned: set[str]) -> list[str]:
    """Return one subject's lines: its turns, and what memory holds on it that is not `mentioned` yet."""
    model, question = context.as_model(), " ".join(f"{x.user[:200]} {x.assistant[:200]}" for x in turns[:10])
    related = [fact_line(hit, masker) for hit in search(model, question, "both", "fact", _RELATED)]
    for page in search(model, question, "both", "page", _RELATED):
        related.append(t("sessions.related_page", title=masker(page.topic or "")))
    if len("".join(mentioned).encode()) >= _RELATED_BYTES:
        related = []
    related = [shortened(line, _RELATED_CHARS) for line in related]
    related = [line for line in related if line not in mentioned]
    mentioned.update(related)
    outdated = outdated_facts(model)
    lines = [outdated.corrected(_turn_line(turn, masker)) for turn in turns]
    if related:
        lines += [t("sessions.related"), *related]
    return lines


def _first_batch(turns: list[Turn]) -> list[Turn]:
    """Return as many of the first turns as fit in one batch."""
    room = _BATCH_BYTES
    for count, turn in enumerate(turns[:_BATCH_TURNS]):
        room -= len(_turn_line(turn, Masker(scan=False)).encode())
        if room < 0:
            return turns[:count]
    return turns[:_BATCH_TURNS]


def _turn_key(turn: Turn) -> str:
    """Return a name for the turn that stays the same when it is evicted, or its project moves."""
    return f"{turn.at}/{crc32(turn.user.encode()):08x}"


def _read_batches(home: Home) -> list[set[str]]:
    """Return the keys of each batch that was handed over, oldest first. Raises ReadError."""
    text = files.read_plain(os.path.join(digest_folder(home), _BATCHES_NAME))
    return [set(line.split()) for line in text.splitlines()]


def _record_batch(home: Home, turns: Sequence[Turn]) -> None:
    """Note that these turns were handed over. Raises ReadError, WriteError."""
    path = os.path.join(digest_folder(home), _BATCHES_NAME)
    with files.locked_for_turns(os.path.dirname(path)):
        lines = [*(files.read_text(path) or "").splitlines(), " ".join(map(_turn_key, turns))]
        files.write_text(path, "\n".join(lines) + "\n")
