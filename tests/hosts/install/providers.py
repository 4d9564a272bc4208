"""A scripted model on loopback for the agent CLIs. The path of a request says which protocol it wants."""

import json
from http.server import BaseHTTPRequestHandler
from uuid import uuid4

from tests.hosts import anthropic_mock
from tests.hosts.anthropic_mock import Say


class Provider(anthropic_mock.Provider):
    """Only requests that offer tools follow the script and are kept: the others ask for titles and such."""

    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = _Handler

    def step_for(self, headers, body):
        return super().step_for(headers, body) if body.get("tools") else Say("A title")

    def shown(self, number=-1):
        """All the text of one request, but for the tools' definitions."""
        return "\n".join(_strings({k: v for k, v in self.requests[number].body.items() if k != "tools"}))


def _strings(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for inner in value for text in _strings(inner)]
    return [value] if isinstance(value, str) else []


class _Handler(BaseHTTPRequestHandler):
    """It is the hosts' proxy too, and refuses to be one, so that nothing leaves the machine."""

    def do_POST(self):
        data = self.rfile.read(int(self.headers["content-length"]))
        speak = next((x for end, x in _PROTOCOLS.items() if self.path.split("?")[0].endswith(end)), None)
        if self.path.endswith(":generateContent"):  # how Gemini CLI asks for a summary
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.end_headers()
            return self.wfile.write(json.dumps(_gemini(Say("A summary"))[0]).encode())
        if speak is None:
            return self.send_error(404)
        events = speak(self.server.step_for(self.headers, json.loads(data)))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        return None

    def log_message(self, *_):
        pass


def _responses(step):
    if isinstance(step, Say):
        item = {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": step.text}],
        }
    elif isinstance(step.arguments, str):
        item = {
            "type": "custom_tool_call",
            "call_id": uuid4().hex,
            "name": step.tool,
            "input": step.arguments,
        }
    else:
        namespace, _, name = step.tool.rpartition(".")
        item = {"type": "function_call", "call_id": uuid4().hex, "namespace": namespace or None, "name": name}
        item["arguments"] = json.dumps(step.arguments)
    tokens = getattr(step, "input_tokens", 10)
    response = {
        "id": uuid4().hex,
        "usage": {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens},
    }
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def _gemini(step):
    said = isinstance(step, Say)
    part = {"text": step.text} if said else {"functionCall": {"name": step.tool, "args": step.arguments}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [
        {"candidates": [candidate], "usageMetadata": {"promptTokenCount": getattr(step, "input_tokens", 10)}}
    ]


def _chat_completions(step):
    if isinstance(step, Say):
        delta, finish = {"content": step.text}, "stop"
    else:
        function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
        call = {"index": 0, "id": uuid4().hex, "type": "function", "function": function}
        delta, finish = {"tool_calls": [call]}, "tool_calls"
    choice = {"index": 0, "delta": {"role": "assistant"} | delta, "finish_reason": finish}
    usage = {"prompt_tokens": getattr(step, "input_tokens", 10), "completion_tokens": 1}
    return [{"choices": [choice], "usage": usage}]


_PROTOCOLS = {
    "/messages": lambda step: anthropic_mock._events(step, "mock"),
    "/responses": _responses,
    ":streamGenerateContent": _gemini,
    "/chat/completions": _chat_completions,
}
