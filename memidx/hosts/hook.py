"""`memidx hook HOST [--home DIR]`: one event in, one JSON object out, and exit status 0 whatever happens.

Hosts take other statuses to mean "block the prompt", so not even click, which exits 2, is used here.
"""

import json
import os
import sys
import threading
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

from memidx import limits, texts
from memidx.errors import InputError, MemidxError, MemidxWarning
from memidx.hosts.hook_events import SUBSCRIPTIONS
from memidx.hosts.hook_payloads import Event, Json, to_event, to_reply
from memidx.texts import t

if TYPE_CHECKING:
    from memidx.agent.conversation import Conversation

DEADLINE_SECONDS = 1.5
_CHUNK_BYTES = 1 << 20


class _Hook:
    """The reply grows step by step, so that what is ready at the deadline, or at a failure, is still sent."""

    def __init__(self, arguments: Sequence[str]) -> None:
        words = [part for word in arguments for part in word.split("=", word.startswith("--home="))]
        self.host = next((word for word in words if word in SUBSCRIPTIONS), "unknown")
        self.home = words[words.index("--home") + 1] if "--home" in words[:-1] else None
        self.event: Event | None = None
        self.context: list[str | None] = []
        self.message: str | None = None
        self._ending = threading.Lock()

    def work(self) -> None:
        if self.host == "unknown":
            print(usage := t("sessions.hook_usage", hosts=", ".join(SUBSCRIPTIONS)), file=sys.stderr)
            raise InputError(usage)
        self.event = event = to_event(self.host, _read_payload())
        if event.kind is None:
            return
        if not (event.session and event.directory):
            raise InputError(t("sessions.hook_incomplete"))
        from memidx.agent.conversation import Conversation
        from memidx.api import Memory
        from memidx.store.discovery import is_no_project

        directory = _still_there(event.directory) if event.kind == "stop" else event.directory
        with Memory(None if is_no_project(directory) else directory, self.home) as memory:
            texts.configure(memory.store.language)
            self._handle(event, Conversation(memory, event.session))

    def _handle(self, event: Event, conversation: "Conversation") -> None:
        if event.paths:
            conversation.wrote(event.paths)
        if event.in_subagent:
            return
        if event.kind == "start":
            self._start(event.source, conversation)
        elif event.kind == "compacting":
            conversation.compacted()
        elif event.kind == "answer":
            conversation.answered(event.text)
        elif event.kind == "stop":
            conversation.finished(event.text, event.completed, event.continued)
        elif event.kind == "prompt":
            if event.context_tokens:
                conversation.measured(event.context_tokens)
            self.context.append(conversation.prompted(event.text))
        if event.kind in ("prompt", "tool"):
            self.context.insert(0, conversation.restored())
            self.context.append(conversation.reminder())

    def _start(self, source: str, conversation: "Conversation") -> None:
        if conversation.started(source):
            if source in ("startup", "clear", "compact"):  # otherwise the transcript has the earlier recall
                self.context.append(conversation.recall())
            if source in ("startup", "resume"):
                self.message = conversation.check()

    def end(self, failure: str | None) -> NoReturn:
        """Called by the work and by the deadline; the first wins."""
        self._ending.acquire()
        try:
            context = "\n".join(filter(None, self.context))
            reply = to_reply(self.event, context, self.message or "") if self.event else {}
            with suppress(OSError):
                print(json.dumps(reply), flush=True)
            if failure:
                from memidx.hosts.hook_failures import record_failure

                record_failure(self.home, self.host, self.event.name if self.event else "", failure)
        finally:
            os._exit(0)


def _still_there(directory: str) -> str:
    """An agent may remove the folder that it is in. Its turn stays with the project in which it began."""
    from memidx.store.discovery import is_no_project

    folder = os.path.abspath(directory)
    while not (os.path.isdir(folder) or is_no_project(folder)):
        folder = os.path.dirname(folder)
    return directory if is_no_project(folder) else folder


def _read_payload() -> Json:
    """Does not wait for the end of the input, which a host may leave open. Raises InputError."""
    data, size = b"", 0
    while chunk := os.read(0, _CHUNK_BYTES):
        # Too much is still read to its end, or the host would fail in writing it.
        if (size := size + len(chunk)) <= limits.REQUEST_BYTES:
            data += chunk
            if chunk.rstrip().endswith(b"}"):
                with suppress(ValueError, TypeError):
                    return dict(json.loads(data.decode().lstrip("\ufeff")))
    limits.check("request", size, limits.REQUEST_BYTES)
    raise InputError(t("sessions.hook_not_json"))


def run(arguments: Sequence[str]) -> NoReturn:
    hook = _Hook(arguments)
    failure = None
    with warnings.catch_warnings(record=True) as warned:  # a host may show, or parse, what is on stderr
        try:
            late = threading.Timer(
                DEADLINE_SECONDS, lambda: hook.end(t("sessions.hook_late", seconds=DEADLINE_SECONDS))
            )
            late.start()
            hook.work()
        except BaseException as error:
            failure = str(error) if isinstance(error, MemidxError) else repr(error)
        hook.end(failure or next((str(x.message) for x in warned if x.category is MemidxWarning), None))
