"""What memidx does during a conversation, in any host. A host's adapter only reports what happened."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from memidx import limits
from memidx.agent.save_stamp import save_stamp
from memidx.api import Memory
from memidx.core.speech import PROMPT_CHARS, in_own_tag, text_to_store, without_injected
from memidx.errors import ProjectError, WriteError
from memidx.store.conversation_state import ConversationState, changing_state
from memidx.texts import t

_ECHO_SECONDS = 10.0  # a start that is repeated within this time was delivered twice
_SHRUNK = 0.7  # a context that falls below this part of its size was compacted
_FACTS_PER_PROMPT = 3
_FACTS_BYTES = 1500
_RELEVANT = 0.5  # of the best fact's score


def is_memory_file(memory: Memory, path: str) -> bool:
    """Whether the path, which may be relative to the project, is in a memory folder."""
    real = os.path.realpath(os.path.join(memory.project or "", path))
    folders = (memory.store.folder(root) for root in (memory.project, None))
    return any(_is_inside(real, os.path.realpath(folder.directory)) for folder in folders)


def _is_inside(path: str, folder: str) -> bool:
    return os.path.normcase(path).startswith(os.path.normcase(os.path.join(folder, "")))


class Conversation:
    """Its state is on disk, so each event can have an object, or a process, of its own.

    An event that is delivered twice counts once. In an ignored project nothing is stored or returned.
    The texts returned are for the model, but for that of `check`. Methods raise MemidxError.
    """

    def __init__(self, memory: Memory, session: str) -> None:
        self._memory, self._session = memory, session

    def started(self, source: str) -> bool:
        """Notes a `startup`, `resume`, `clear` or `compact`. False for an echo of the last event."""
        with suppress(WriteError), self._state() as state:  # recall works in a read-only home too
            if state.started == source and 0 <= time.time() - state.started_at < _ECHO_SECONDS:
                return False
            state.started, state.started_at = source, time.time()
            if source != "resume":
                state.shown, state.recall_due, state.context_tokens = [], False, 0
            if source == "clear":
                state.prompt, state.answer, state.written, state.reminded = "", "", [], False
        return True

    def recall(self) -> str | None:
        """What the last conversations were about."""
        return self._memory.recent(quick=True) or None

    def check(self) -> str | None:
        """What the person should be told at the start."""
        from memidx.agent.startup import check

        return None if self._memory.ignored else check(self._memory)

    def compacted(self) -> None:
        """The model has lost what it was given earlier."""
        with self._state() as state:
            state.shown, state.recall_due = [], True

    def measured(self, tokens: int) -> None:
        """The size of the model's context, from a host that does not say when it compacts."""
        with self._state() as state:
            if tokens < state.context_tokens * _SHRUNK:
                state.shown, state.recall_due = [], True
            state.context_tokens = tokens

    def restored(self) -> str | None:
        """The recall, once after each compaction."""
        with self._state() as state:
            if not state.recall_due:
                return None
            state.recall_due, state.context_tokens = False, 0
        return self.recall()

    def prompted(self, text: str, steering: bool = False) -> str | None:
        """Begins a turn, or with `steering` adds to the one under way. Returns the facts of `autoRecall`."""
        settings = self._memory.settings
        with self._state(may_move=not steering) as state:
            typed = f"{state.prompt}\n{text}" if steering else text
            state.started, state.answer, state.captured = "", "", False
            state.prompt = (
                text_to_store(typed, PROMPT_CHARS, settings.sensitive_scan) if settings.capture else ""
            )
        return self._relevant_facts(text) if settings.auto_recall and not self._memory.ignored else None

    def answered(self, text: str) -> None:
        """The last answer of a turn is the one that is kept."""
        settings = self._memory.settings
        with self._state() as state:
            if state.prompt and text.strip():
                state.answer = text_to_store(text, settings.assistant_max_chars, settings.sensitive_scan)

    def finished(self, answer: str | None = None, completed: bool = True, continued: bool = False) -> None:
        """Ends the turn, and captures it if it was completed. One that `continued` gets its later answer."""
        with self._state() as state:
            if completed and state.prompt:
                state.captured = self._memory.capture(self._session, state.prompt, answer or state.answer)
            elif completed and continued and state.captured and answer:
                from memidx.store.digests import amend_newest_turn

                settings = self._memory.settings
                answer = text_to_store(answer, settings.assistant_max_chars, settings.sensitive_scan)
                amend_newest_turn(self._memory.store, self._session, self._memory.identity, answer)
            state.started = state.prompt = state.answer = ""

    def wrote(self, paths: Iterable[str]) -> None:
        """Counts changed files towards the reminder."""
        settings = self._memory.settings
        if not settings.write_reminder:
            return
        with self._state() as state:
            self._notice_saves(state)
            root = self._memory.project or ""
            new = (
                os.path.normpath(os.path.join(root, x)) for x in paths if not is_memory_file(self._memory, x)
            )
            state.written = list(dict.fromkeys([*state.written, *new]))[: settings.remind_after_tool_writes]
            state.started = ""

    def reminder(self) -> str | None:
        """The notice, once, when enough files were changed with nothing saved."""
        settings = self._memory.settings
        with self._state() as state:
            if state.written:
                self._notice_saves(state)
            is_due = settings.write_reminder and len(state.written) >= settings.remind_after_tool_writes
            if state.reminded or not is_due:
                return None
            state.reminded = True
        return in_own_tag("reminder", [t("sessions.reminder")])

    @contextmanager
    def _state(self, may_move: bool = False) -> Iterator[ConversationState]:
        """A turn stays with the project in which it began, unless it strays into an ignored one."""
        with changing_state(self._memory.store, self._session) as state:
            if state.project and state.project != self._memory.project and not self._memory.ignored:
                stays = (state.prompt and not may_move) or self._is_bare_subfolder(state.project)
                with suppress(ProjectError):  # it may be gone
                    self._memory = self._memory.at(state.project) if stays else self._memory
            if state.project != self._memory.project:
                state.project, state.prompt, state.answer = self._memory.project, "", ""
                state.captured = False
            yield ConversationState() if self._memory.ignored else state

    def _is_bare_subfolder(self, root: str) -> bool:
        """Outside git, an agent that changes to a subfolder has not changed projects."""
        here, marks = self._memory.project, (".git", self._memory.settings.project_memory_dir)
        if here is None or not _is_inside(here, root):
            return False
        return not any(os.path.lexists(os.path.join(here, mark)) for mark in marks)

    def _notice_saves(self, state: ConversationState) -> None:
        stamp = save_stamp(map(self._memory.store.folder, dict.fromkeys((self._memory.project, None))))
        if stamp != state.saves:
            state.saves, state.written, state.reminded = stamp, [], False

    def _relevant_facts(self, prompt: str) -> str | None:
        from memidx.core.fact import handle_of
        from memidx.core.rendering import Masker, cut, fact_line

        question = without_injected(prompt)[: limits.QUERY_CHARS]
        hits = self._memory.as_model(self._session).search(question, kind="fact", limit=_FACTS_PER_PROMPT)
        best = {handle_of(x.topic, x.content): x for x in hits if x.score >= hits[0].score * _RELEVANT}
        masker, lines = Masker(self._memory.settings.sensitive_scan), list[str]()
        with self._state() as state:
            for key, hit in best.items():
                if key not in state.shown:
                    line = fact_line(hit, masker)
                    if lines and len("\n".join([*lines, line]).encode()) > _FACTS_BYTES:
                        break  # it may come with a later prompt
                    lines.append(cut(line, _FACTS_BYTES))
                    state.shown = [*state.shown, key]
        return in_own_tag("facts", [t("reading.outranked"), *lines, *masker.notes()]) if lines else None
