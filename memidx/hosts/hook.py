"""`memidx hook HOST [--home DIR]`: one event in, one JSON object out, and exit status 0 whatever happens.

Hosts take other statuses to mean "block the prompt", so not even click, which exits 2, is used here.
The store is imported late: after the deadline is set, and only for an event that needs it.
"""

import json
import os
import sys
import threading
import time
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NoReturn

from memidx import haste, limits, texts
from memidx.core.text import without_bom
from memidx.errors import InputError, MemidxError, MemidxWarning, ReadError, SettingsError, WriteError
from memidx.hosts.hook_events import PING_EVENT, Event, HostHooks, Json
from memidx.hosts.registry import HOOK_HOSTS, hooks_of, instruction_files_of
from memidx.texts import t

if TYPE_CHECKING:
    from memidx.agent.conversation import Conversation
    from memidx.hosts.capture import Capture

DEADLINE_SECONDS = 1.5
_CATCH_UP_SHARE = 0.4  # of that time; the rest is kept for the reply itself
_ROOM_FOR_REMINDER_BYTES = 8500
_CHUNK_BYTES = 1 << 20


class _HookRun:
    """One run of a hook. Its reply grows in steps, so what is ready at the deadline or a failure is sent."""

    def __init__(self, arguments: Sequence[str]) -> None:
        words: list[str] = []
        for word in arguments:
            words += word.split("=", 1) if word.startswith("--home=") else [word]
        self.host = next((word for word in words if word in HOOK_HOSTS), "unknown")
        self.home = words[words.index("--home") + 1] if "--home" in words[:-1] else None
        self.sender_name = self.host
        self.sender: HostHooks | None = None
        self.event: Event | None = None
        self.context: list[str | None] = []
        self.message: str | None = None
        self._ending = threading.Lock()

    def process_input(self) -> None:
        """Read the event from standard input, and act on it. Raises MemidxError."""
        if self.host == "unknown":
            print(usage := t("sessions.hook_usage", hosts=", ".join(HOOK_HOSTS)), file=sys.stderr)
            raise InputError(usage)
        event = self.receive(_read_payload())
        if event.kind is None:
            return
        if not (event.session and event.directory):
            raise InputError(t("sessions.hook_incomplete"))
        from memidx.agent.conversation import Conversation
        from memidx.api import Memory
        from memidx.store.discovery import is_no_project

        directory = _nearest_existing_folder(event.directory) if event.kind == "stop" else event.directory
        with Memory(None if is_no_project(directory) else directory, self.home) as memory:
            texts.configure(memory.store.language)
            self._handle(
                event, Conversation(memory, event.session, partial(instruction_files_of, self.sender_name))
            )

    def receive(self, payload: Json) -> Event:
        """Translate the payload by the rules of the host that sent it, and keep both for the reply."""
        self.sender_name = hooks_of(self.host).other_sender(payload) or self.host
        self.sender = hooks_of(self.sender_name)
        self.event = self.sender.to_event(payload)
        return self.event

    def reply(self) -> Json:
        """Return what has been gathered so far, in the sender's shape."""
        if self.sender is None or self.event is None:
            return {}
        if self.event.name == PING_EVENT:
            return {"pong": True}
        return self.sender.to_reply(self.event, "\n".join(filter(None, self.context)), self.message or "")

    def _handle(self, event: Event, conversation: "Conversation") -> None:
        """Tell the conversation what happened, and gather what the model should be given."""
        if event.kind in ("tool", "edit"):
            self._handle_tool(event, conversation)
        elif event.kind == "subagent":
            source = "new" if event.subagent else "startup"  # the event may be delivered twice
            self.context.append(conversation.briefer(event.subagent or "subagent").started(source))
        elif event.subagent:
            return
        elif event.kind == "start":
            self._handle_start(event, conversation)
        elif event.kind == "prompt":
            self._handle_prompt(event, conversation)
        elif event.kind == "compacting":
            conversation.briefer().compacted()
        elif event.kind == "answer":
            conversation.answered(event.text)
        elif event.kind == "stop":
            self._capture(event, conversation).finished(event.text, event.completed, event.continued)
            conversation.briefer().check_code()

    def _capture(self, event: Event, conversation: "Conversation") -> "Capture":
        from memidx.hosts.capture import Capture
        from memidx.store.unread import TranscriptSource

        source = TranscriptSource(self.sender_name, event.session, event.directory, event.transcript)
        return Capture(conversation, source, event.keeping)

    def _handle_start(self, event: Event, conversation: "Conversation") -> None:
        """Gather the briefing for the model and the start-up check for the person, where each is due."""
        if conversation.started(event.source, event.stamp):
            self._capture(event, conversation).started()
            self.context.append(conversation.briefer().started(event.source))
            if self.sender and self.sender.drops_server_rules:
                self.context.append(f"<memidx-rules>\n{t('tools.rules')}\n</memidx-rules>")
            conversation.briefer().check_code()
            if event.source not in ("clear", "compact", "fork"):
                self.message = conversation.check()

    def _handle_prompt(self, event: Event, conversation: "Conversation") -> None:
        self._capture(event, conversation).prompted(event.text)
        briefer = conversation.briefer()
        if event.context_tokens:
            briefer.measured(event.context_tokens)
        for text in briefer.prompted(event.text):
            self.context.append(text)
        self._remind(conversation)

    def _handle_tool(self, event: Event, conversation: "Conversation") -> None:
        if event.tool.written:
            conversation.wrote(event.tool.written)
        if event.kind == "tool":  # the host would drop a reply to an "edit"
            briefer = conversation.briefer(event.subagent)
            if event.context_tokens:
                briefer.measured(event.context_tokens)
            self.context.append(briefer.used(event.tool))
            self.message = briefer.message
            if event.tool.written and not event.subagent:
                self._remind(conversation)

    def _remind(self, conversation: "Conversation") -> None:
        """Add the reminder to save if it is due, unless a briefing has taken the room for it."""
        if sum(len(text.encode()) for text in self.context if text) < _ROOM_FOR_REMINDER_BYTES:
            self.context.append(conversation.reminder())

    def tell_person(self, error: BaseException) -> None:
        """Have the reply name a fault that only the person can mend, at a start and after each turn."""
        is_lasting = isinstance(error, SettingsError | ReadError | WriteError)
        if is_lasting and self.event and self.event.kind in ("start", "stop"):
            from memidx.core.masking import mask

            self.message = mask(t("talks.hook_failed", cause=error)).text

    def reply_and_exit(self, failure: str | None) -> NoReturn:
        """Print the reply, record the failure if there is one, and end the process with status 0.

        Both the main thread and the deadline's timer call this; the first one wins.
        """
        self._ending.acquire()
        try:
            with suppress(OSError):
                print(json.dumps(self.reply()), flush=True)
            if failure:
                from memidx.hosts.hook_failures import record_failure

                record_failure(self.home, self.host, self.event.name if self.event else "", failure)
        finally:
            os._exit(0)


def _nearest_existing_folder(directory: str) -> str:
    """Return the folder or its nearest existing parent, since an agent may remove the one that it is in.

    If that parent cannot be a project, the folder is returned as it was given.
    """
    from memidx.store.discovery import is_no_project

    folder = os.path.abspath(directory)
    while not (os.path.isdir(folder) or is_no_project(folder)):
        folder = os.path.dirname(folder)
    return directory if is_no_project(folder) else folder


def _read_payload() -> Json:
    """Return the JSON object on standard input, which a host may leave open. Raises InputError."""
    data, size = b"", 0
    while chunk := os.read(0, _CHUNK_BYTES):
        # Too much is still read to its end, or the host would fail in writing it.
        if (size := size + len(chunk)) <= limits.REQUEST_BYTES:
            data += chunk
            if chunk.rstrip().endswith(b"}"):
                with suppress(ValueError, TypeError):
                    return dict(json.loads(without_bom(data.decode())))
    limits.check("request", size, limits.REQUEST_BYTES)
    raise InputError(t("sessions.hook_not_json"))


def run(arguments: Sequence[str]) -> NoReturn:
    """Handle one event, given the arguments after `memidx hook`, and end the process with status 0."""
    hook = _HookRun(arguments)
    haste.catch_up_until.set(time.monotonic() + DEADLINE_SECONDS * _CATCH_UP_SHARE)
    failure = None
    with warnings.catch_warnings(record=True) as warned:  # a host may show, or parse, what is on stderr
        try:
            deadline = threading.Timer(
                DEADLINE_SECONDS,
                lambda: hook.reply_and_exit(t("sessions.hook_late", seconds=DEADLINE_SECONDS)),
            )
            deadline.start()
            hook.process_input()
        except BaseException as error:
            failure = str(error) if isinstance(error, MemidxError) else repr(error)
            hook.tell_person(error)
        our_warnings = (str(warning.message) for warning in warned if warning.category is MemidxWarning)
        hook.reply_and_exit(failure or next(our_warnings, None))
