"""The process behind the bridge. Its first line of input is `{home, config}`, the rest `{id, op, data}`."""

import json
import logging
import os
import sys
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, BinaryIO

from memidx.agent import tools
from memidx.agent.conversation import Conversation, is_memory_file
from memidx.agent.tool_use import CHANGING_TOOLS, OWN_TOOLS, ToolUse
from memidx.core.masking import mask
from memidx.errors import MemidxError
from memidx.hosts.capture import Capture
from memidx.hosts.registry import instruction_files_of
from memidx.hosts.service import Service
from memidx.store.folder import ARCHIVE_NAME
from memidx.store.unread import Source
from memidx.texts import t

Data = dict[str, Any]


def _conversation(service: Service, data: Data) -> Conversation:
    return Conversation(service.at(data["cwd"]), data["session"], partial(instruction_files_of, "dsh"))


def _capture(conversation: Conversation, data: Data) -> Capture:
    return Capture(conversation, Source("dsh", data["session"], data["cwd"] or ""))


def _describe_plugin(_: Service, __: Data) -> Data:
    """Return what the bridge registers with the host: the rules, the tools and the notices' summaries."""
    return {
        "rules": tools.rules(),
        "tools": [
            {"name": tool.name, "description": tool.description(), "parameters": tool.parameters()}
            for tool in tools.TOOLS.values()
        ],
        "ownTools": OWN_TOOLS,
        "changingTools": CHANGING_TOOLS,
        "summaries": {name: t(f"dsh.{name}_summary") for name in ("facts", "reminder")},
    }


def _call_tool(service: Service, data: Data) -> Data:
    return service.call(data["cwd"], data["session"], data["name"], data.get("arguments"))._asdict()


def _log_startup_check(service: Service, data: Data) -> None:
    if findings := _conversation(service, data).check():
        print(findings, file=sys.stderr, flush=True)


def _briefing(service: Service, data: Data) -> str:
    """Return the briefing for a context that is new or was just compacted."""
    conversation = _conversation(service, data)
    if not data["subagent"]:
        _capture(conversation, data).started()
    return conversation.briefer(data["subagent"]).started(data["source"])


def _before_model_step(service: Service, data: Data) -> Data:
    """Note the prompt, if there is a new one, and return the facts and the reminder that are due."""
    conversation, facts = _conversation(service, data), []
    if data["prompt"]:
        _capture(conversation, data).prompted(data["prompt"], steering=data["steering"])
        try:
            for text in conversation.briefer().prompted(data["prompt"]):
                facts.append(text)
        except MemidxError as error:  # what came before it is noted as given
            warnings.warn(str(error), stacklevel=1)
    return {"facts": "\n".join(filter(None, facts)), "reminder": conversation.reminder()}


def _after_tool(service: Service, data: Data) -> str:
    """Note what one of the host's tools did, and return the facts that it brings."""
    conversation, tool = _conversation(service, data), ToolUse(**data["tool"])
    if tool.written:
        conversation.wrote(tool.written)
    briefer = conversation.briefer(data["subagent"])
    facts = briefer.used(tool)
    if briefer.message:
        print(briefer.message, file=sys.stderr, flush=True)
    return facts


def _write_refusal(service: Service, data: Data) -> str | None:
    """Return why the model may not write this file itself, or None if it may."""
    memory = service.at(data["cwd"])
    names = (memory.settings.project_file_name, memory.settings.user_file_name, ARCHIVE_NAME)
    holds_facts = os.path.basename(data["path"]).lower() in map(str.lower, names)
    must_use_tools = holds_facts and not memory.ignored and is_memory_file(memory, data["path"])
    return t("dsh.use_the_tools", path=data["path"]) if must_use_tools else None


_OPERATIONS: dict[str, Callable[[Service, Data], object]] = {
    "hello": _describe_plugin,
    "tool": _call_tool,
    "check": _log_startup_check,
    "briefing": _briefing,
    "step": _before_model_step,
    "objection": _write_refusal,
    "used": _after_tool,
    "finished": lambda service, data: _capture(_conversation(service, data), data).finished(
        data["answer"], data["completed"]
    ),
}
# These may take long. All others are a conversation's events, whose order matters.
_UNORDERED_OPERATIONS = ("tool", "check")


def _log_warning(message: object, *_: object, **__: object) -> None:
    print(f"memidx: {mask(str(message)).text}", file=sys.stderr, flush=True)


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    """Answer every request, with null for one that failed, until `requests` ends."""
    writing = threading.Lock()

    def answer(request: Data) -> None:
        result = None
        try:
            result = _OPERATIONS[request["op"]](service, request["data"])
        except MemidxError as error:
            warnings.warn(str(error), stacklevel=1)  # once, though it may recur at every step
        except Exception:
            logging.getLogger(__name__).exception(request["op"])
        with writing:
            replies.write(json.dumps({"id": request["id"], "result": result}).encode() + b"\n")
            replies.flush()

    with Service(**json.loads(requests.readline() or "{}")) as service, ThreadPoolExecutor(4) as pool:
        for request in map(json.loads, requests):
            if request["op"] in _UNORDERED_OPERATIONS:
                pool.submit(answer, request)
            else:
                answer(request)


if __name__ == "__main__":
    sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    warnings.showwarning = _log_warning
    wire, sys.stdout = sys.stdout, sys.stderr
    serve(sys.stdin.buffer, wire.buffer)
