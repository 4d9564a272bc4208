"""Handing past turns to an agent, for it to distil into facts and pages."""

import os
from typing import TYPE_CHECKING, NamedTuple

from memidx.errors import ProjectError
from memidx.memory.recalling import Recalling
from memidx.memory.searching import Searching
from memidx.texts import t

if TYPE_CHECKING:
    from memidx.rules.rendering import Masker
    from memidx.rules.turns.digests import Turn

_BATCH_TURNS = 40
_BATCH_BYTES = 8000  # hosts cut long output, and a turn that was cut off would still count as compiled
_RELATED_BYTES = 4000
_TURN_CHARS = 1500
_RELATED = 2
_RELATED_CHARS = 300


class Compiled(NamedTuple):
    text: str  # for the agent
    turns: int
    subjects: int
    remaining: int  # turns that are left for the next time


class Compiling(Recalling, Searching):
    def compile(self, *, dry_run: bool = False, again: bool = False) -> Compiled:
        """This project's oldest turns that were not yet compiled, by subject, with a request to distil them.

        They are not offered again, unless it is a `dry_run`; `again` repeats the last batch.
        Raises ProjectError, ReadError, WriteError.
        """
        from memidx.rules.rendering import Masker
        from memidx.rules.turns.speech import framed
        from memidx.rules.turns.subjects import by_subject
        from memidx.store.turns.compiled import add_batch, batches, key_of

        turns = {key_of(turn): turn for turn in self._all_turns()}
        done = [batch for batch in batches(self._home) if not batch.isdisjoint(turns)]
        compiled = set().union(*done)
        waiting = [turn for key, turn in turns.items() if key not in compiled]
        if again:
            batch = [turn for key, turn in turns.items() if done and key in done[-1]]
        else:
            batch = _first_batch(waiting)
        remaining = len(waiting) - (0 if again else len(batch))
        if not batch:
            return Compiled(t("sessions.nothing_to_compile"), 0, 0, remaining)
        masker, subjects = Masker(self.settings.sensitive_scan), by_subject(batch)
        lines, mentioned = [t("sessions.compile_request")], set[str]()
        for number, subject in enumerate(subjects, 1):
            lines += ["", t("sessions.subject", number=number), *self._subject(subject, masker, mentioned)]
        lines += ["", t("sessions.more_to_compile", count=remaining)] * bool(remaining)
        if not (dry_run or again):
            add_batch(self._home, batch)
        return Compiled(framed("compile", lines + masker.notes()), len(batch), len(subjects), remaining)

    def _all_turns(self) -> "list[Turn]":
        """Oldest first, evicted ones too."""
        from memidx.store.turns.digests import CANDIDATES_NAME, digest_folder, readable_turns

        root = self._own_root()
        if self.ignored:
            raise ProjectError(t("projects.is_ignored", path=root))
        evicted = readable_turns(os.path.join(digest_folder(self._home), CANDIDATES_NAME))
        identity, sessions = self.identity, [evicted, *self._sessions(None)]
        turns = (turn for session in sessions for turn in session if turn.project == identity and turn.text)
        return sorted(turns, key=lambda turn: turn.at)

    def _subject(self, turns: "list[Turn]", masker: "Masker", mentioned: set[str]) -> list[str]:
        """Its turns, and what memory holds on it that no earlier subject has mentioned."""
        from memidx.rules.rendering import fact_line
        from memidx.rules.turns.recall import turn_line
        from memidx.rules.turns.speech import shortened

        model, question = self.as_model(), " ".join(f"{x.user[:200]} {x.assistant[:200]}" for x in turns[:10])
        related = [fact_line(hit, masker) for hit in model.search(question, kind="fact", limit=_RELATED)]
        for page in model.search(question, kind="page", limit=_RELATED):
            related.append(t("sessions.related_page", title=masker(page.topic or "")))
        has_room = len("".join(mentioned).encode()) < _RELATED_BYTES
        related = [shortened(line, _RELATED_CHARS) for line in related if has_room]
        related = [line for line in related if line not in mentioned]
        mentioned.update(related)
        lines = [turn_line(turn, _TURN_CHARS, masker) for turn in turns]
        return lines + [t("sessions.related")] * bool(related) + related


def _first_batch(turns: "list[Turn]") -> "list[Turn]":
    room = _BATCH_BYTES
    for count, turn in enumerate(turns[:_BATCH_TURNS]):
        if (room := room - len(turn.text[:_TURN_CHARS].encode())) < 0:
            return turns[:count]
    return turns[:_BATCH_TURNS]
