"""Following a conversation's turns, to capture them and to remind the model to save, in any host."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from memidx.agent.briefer import Briefer, InstructionFiles
from memidx.agent.save_stamp import save_stamp
from memidx.api import Memory
from memidx.context import Context
from memidx.core.speech import in_own_tag, text_to_store
from memidx.errors import ProjectError, WriteError
from memidx.store.conversation_state import ConversationState, changing_state
from memidx.texts import t

_ECHO_SECONDS = 10.0  # a start that is repeated within this time was delivered twice
_GIT_SECONDS = 0.4


def is_memory_file(memory: Memory, path: str) -> bool:
    """Tell whether the path, which may be relative to the project, is in a memory folder."""
    real = os.path.realpath(os.path.join(memory.project or "", path))
    folders = (memory.store.folder(root) for root in (memory.project, None))
    return any(_is_inside(real, os.path.realpath(folder.directory)) for folder in folders)


def _is_inside(path: str, folder: str) -> bool:
    return os.path.normcase(path).startswith(os.path.normcase(os.path.join(folder, "")))


class Conversation:
    """One conversation's progress. It is on disk, so each event can have a process of its own.

    An event that is delivered twice counts once. In an ignored project nothing is stored or returned.
    Methods raise MemidxError.
    """

    def __init__(
        self, memory: Memory, session: str, instruction_files: InstructionFiles | None = None
    ) -> None:
        self._memory, self._session = memory, session
        self._instruction_files = instruction_files

    @property
    def context(self) -> Context:
        """The context of the project to which the last event belonged."""
        return self._memory.context

    def briefer(self, subagent: str = "") -> Briefer:
        """Return what gives facts to this conversation or one of its subagents, in the turn's project."""
        return Briefer(self._memory.context, self._session, subagent, self._instruction_files)

    def started(self, source: str, stamp: str = "") -> bool:
        """Note a `startup`, `resume`, `clear` or `compact`; return False if it repeats the last event."""
        with suppress(WriteError), self._state() as state:  # a briefing works in a read-only home too
            if state.started == source and 0 <= time.time() - state.started_at < _ECHO_SECONDS:
                return False
            if stamp and stamp == state.start_stamp:  # Copilot CLI may deliver a prompt in between
                return False
            state.started, state.started_at, state.start_stamp = source, time.time(), stamp
            if source == "clear":
                state.prompt, state.answer, state.written, state.reminded = "", "", [], False
        from memidx.features.history.markers import follow_markers  # only a start pays for these
        from memidx.store.git import time_limit

        with time_limit(_GIT_SECONDS):  # before the recall, which could repeat what a teammate has forgotten
            follow_markers(self.context)
        return True

    def check(self) -> str | None:
        """Return what the person should be told at the start."""
        from memidx.agent.startup import check  # only a start pays for the journal's replay

        return None if self._memory.ignored else check(self._memory)

    def prompted(self, text: str, steering: bool = False) -> None:
        """Begin a turn, or with `steering` add to the one under way."""
        settings = self._memory.settings
        with self._state(may_move=not steering) as state:
            typed = f"{state.prompt}\n{text}" if steering else text
            state.started, state.answer, state.captured = "", "", False
            state.prompt = text_to_store(typed, 0, settings.sensitive_scan) if settings.capture else ""

    def is_in_turn(self) -> bool:
        """Tell whether a prompt has been typed that is not answered yet."""
        with self._state() as state:
            return bool(state.prompt)

    def answered(self, text: str) -> None:
        """Note what the agent said. The last answer of a turn is the one that is kept."""
        settings = self._memory.settings
        with self._state() as state:
            if state.prompt and text.strip():
                state.answer = text_to_store(text, settings.assistant_max_chars, settings.sensitive_scan)

    def finished(self, answer: str | None = None, completed: bool = True, continued: bool = False) -> None:
        """End the turn, and store it from the payloads if `completed`. If `continued`, amend its answer."""
        with self._state() as state:
            if completed and state.prompt:
                state.captured = self._memory.capture(self._session, state.prompt, answer or state.answer)
            elif completed and continued and state.captured and answer:
                from memidx.features.conversations.capture import amend_newest_turn  # only a stop pays for it

                amend_newest_turn(self.context, self._session, answer)
            state.started = state.prompt = state.answer = ""

    def wrote(self, paths: Iterable[str]) -> None:
        """Count changed files towards the reminder."""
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
        """Return the notice for the model, once, when enough files were changed with nothing saved."""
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
        """Give the state, to be changed in place under its lock.

        A turn stays with the project in which it began, unless it strays into an ignored one.
        """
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
        """Tell whether the agent is in a subfolder of `root` that is no project of its own."""
        here, marks = self._memory.project, (".git", self._memory.settings.project_memory_dir)
        if here is None or not _is_inside(here, root):
            return False
        return not any(os.path.lexists(os.path.join(here, mark)) for mark in marks)

    def _notice_saves(self, state: ConversationState) -> None:
        """Start the count of changed files again if anything was saved since it began."""
        stamp = save_stamp(map(self._memory.store.folder, dict.fromkeys((self._memory.project, None))))
        if stamp != state.saves:
            state.saves, state.written, state.reminded = stamp, [], False
