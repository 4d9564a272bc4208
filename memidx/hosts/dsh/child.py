"""The process behind the bridge that serves DSH's conversations."""

import os
import sys
import warnings
from functools import partial

from memidx.agent import tools
from memidx.agent.conversation import Conversation, is_memory_file
from memidx.agent.tool_use import CHANGING_TOOLS, OWN_TOOLS, ToolUse
from memidx.errors import MemidxError
from memidx.hosts.capture import Capture
from memidx.hosts.dsh import PROTOCOL
from memidx.hosts.dsh.serving import Data, Operation, serve
from memidx.hosts.registry import instruction_files_of
from memidx.hosts.service import Service
from memidx.store.folder import ARCHIVE_NAME
from memidx.store.unread import TranscriptSource
from memidx.texts import t


def _conversation(service: Service, data: Data) -> Conversation:
    return Conversation(service.at(data["cwd"]), data["session"], partial(instruction_files_of, "dsh"))


def _capture(conversation: Conversation, data: Data) -> Capture:
    return Capture(conversation, TranscriptSource("dsh", data["session"], data["cwd"] or ""))


def _describe_plugin(_: Service, data: Data) -> Data:
    """Return what the bridge registers with the host: the rules, the tools and the notices' summaries."""
    rules = tools.rules()
    if data.get("protocol") != PROTOCOL:
        warnings.warn(advice := t("dsh.install_again"), stacklevel=1)
        rules += "\n\n" + t("dsh.tell_the_person", message=advice)  # few people watch DSH's log
    return {
        "rules": rules,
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


def _check_at_start(service: Service, data: Data) -> None:
    """Have the facts checked against the code, and log what the person should settle."""
    conversation = _conversation(service, data)
    conversation.briefer().check_code()
    if findings := conversation.check():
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


def _after_turn(service: Service, data: Data) -> None:
    """Capture the turn, and have the facts checked against the code that it may have changed."""
    conversation = _conversation(service, data)
    _capture(conversation, data).finished(data["answer"], data["completed"])
    conversation.briefer().check_code()


def _write_refusal(service: Service, data: Data) -> str | None:
    """Return why the model may not write this file itself, or None if it may."""
    memory = service.at(data["cwd"])
    names = (memory.settings.project_file_name, memory.settings.user_file_name, ARCHIVE_NAME)
    holds_facts = os.path.basename(data["path"]).lower() in map(str.lower, names)
    must_use_tools = holds_facts and not memory.ignored and is_memory_file(memory, data["path"])
    return t("dsh.use_the_tools", path=data["path"]) if must_use_tools else None


_OPERATIONS: dict[str, Operation] = {
    "hello": _describe_plugin,
    "tool": _call_tool,
    "check": _check_at_start,
    "briefing": _briefing,
    "step": _before_model_step,
    "objection": _write_refusal,
    "used": _after_tool,
    "finished": _after_turn,
}
# These may take long. All others are a conversation's events, whose order matters.
_UNORDERED_OPERATIONS = ("tool", "check")


if __name__ == "__main__":
    serve(_OPERATIONS, _UNORDERED_OPERATIONS)
