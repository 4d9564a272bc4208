"""A scripted model on loopback that speaks Anthropic Messages, and keeps every request that it gets."""

import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from uuid import uuid4


class Say(NamedTuple):
    text: str
    input_tokens: int = 10


class Use(NamedTuple):
    tool: str
    arguments: dict


class Refuse(NamedTuple):
    message: str


class Request(NamedTuple):
    body: dict

    @property
    def system(self):
        return "\n".join(_texts(self.body.get("system", "")))

    @property
    def conversation(self):
        """All that the model is shown below the system prompt, except its own tool calls."""
        return "\n".join(text for message in self.body["messages"] for text in _texts(message["content"]))

    @property
    def results(self):
        """The text of each tool result, oldest first."""
        lists = (x["content"] for x in self.body["messages"] if isinstance(x["content"], list))
        blocks = (block for blocks in lists for block in blocks if block["type"] == "tool_result")
        return ["\n".join(_texts(block["content"])) for block in blocks]


def _texts(content):
    if isinstance(content, str):
        return [content]
    return [text for block in content for text in _texts(block.get("text") or block.get("content") or [])]


class Provider(ThreadingHTTPServer):
    """Gives the steps of `script` in turn, then "Done.". A step may be a function of the request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = deque()
        self.requests = []
        self.summaries = 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def step_for(self, headers, body):
        if headers.get("x-deepseek-harness-compact"):
            self.summaries += 1
            return Say("Earlier work, in short.")
        self.requests.append(request := Request(body))
        step = self.script.popleft() if self.script else Say("Done.")
        return step(request) if callable(step) else step


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        step = self.server.step_for(self.headers, body)
        if isinstance(step, Refuse):
            error = {"type": "error", "error": {"type": "invalid_request_error", "message": step.message}}
            self._send(400, "application/json", json.dumps(error))
        else:
            events = (f"event: {x['type']}\ndata: {json.dumps(x)}\n\n" for x in _events(step, body["model"]))
            self._send(200, "text/event-stream", "".join(events))

    def _send(self, status, kind, text):
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _events(step, model):
    if isinstance(step, Say):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}
        tokens, stop = step.input_tokens, "end_turn"
    else:
        block = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": step.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
        tokens, stop = 10, "tool_use"
    message = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "model": model}
    usage = {"input_tokens": tokens, "output_tokens": 1}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 1}},
        {"type": "message_stop"},
    ]
