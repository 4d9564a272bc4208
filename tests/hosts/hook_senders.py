"""Stand-ins that send `memidx hook` what each host sends, and check the shape of its replies."""

import json
import subprocess

from memidx.hosts.registry import hooks_of
from tests.support import MEMIDX

# Only the tests of the deadline itself may meet it, however busy the machine is.
PATIENT = [
    MEMIDX[0],
    "-c",
    "import memidx.hosts.hook as h, memidx.__main__ as m; h.DEADLINE_SECONDS = 60; m.main()",
]


def run(*arguments, data, command=PATIENT):
    done = subprocess.run([*command, "hook", *arguments], input=data, capture_output=True, timeout=60)
    assert done.returncode == 0 and b"Traceback" not in done.stderr
    return json.loads(done.stdout)


class ClaudeCode:
    name = "claude-code"

    def __init__(self, project, session="session-1"):
        self.project, self.session = project, session

    def base(self):
        return {"session_id": self.session, "transcript_path": None, "cwd": str(self.project)}

    def send(self, event, **fields):
        subscribed = [x.event for x in hooks_of(self.name).subscriptions]
        assert event in subscribed or not subscribed
        payload = self.base() | {"hook_event_name": event} | fields
        return self.context(event, run(self.name, data=json.dumps(payload).encode()))

    def context(self, event, reply):
        assert reply.keys() <= {"hookSpecificOutput", "systemMessage"}
        self.message = reply.get("systemMessage")
        added = reply.get("hookSpecificOutput", {"hookEventName": event, "additionalContext": ""})
        assert added["hookEventName"] == event
        return added["additionalContext"]

    def start(self, source="startup"):
        return self.send("SessionStart", source=source)

    def prompt(self, text):
        return self.send("UserPromptSubmit", prompt=text)

    def write(self, name, **fields):
        arguments = {"file_path": str(self.project / name), "content": "x"}
        return self.send("PostToolUse", tool_name="Write", tool_input=arguments, tool_response={}, **fields)

    def stop(self, text):
        return self.send("Stop", stop_hook_active=False, last_assistant_message=text)

    def compact(self):
        return self.start("compact") + self.prompt("go on")


class Codex(ClaudeCode):
    name = "codex"

    def base(self):
        """A null transcript would mean an ephemeral thread."""
        return super().base() | {"transcript_path": str(self.project / "not-written.jsonl")}

    def write(self, name):
        patch = f"*** Begin Patch\n*** Add File: {name}\n+*** Add File: not-this\n*** End Patch\n"
        return self.send("PostToolUse", tool_name="apply_patch", tool_input={"command": patch})


class Gemini(ClaudeCode):
    name = "gemini"

    def prompt(self, text, **fields):
        return self.send("BeforeAgent", prompt=text, **fields)

    def write(self, name):
        return self.send("AfterTool", tool_name="write_file", tool_input={"file_path": name})

    def stop(self, text):
        return self.send("AfterAgent", prompt="…", prompt_response=text, stop_hook_active=False)

    def compact(self):
        return self.send("PreCompress", trigger="manual") + self.prompt("go on")


class Cursor(ClaudeCode):
    name = "cursor"

    def base(self):
        about = {"cursor_version": "3.20", "user_email": "someone@example.invalid", "transcript_path": None}
        return about | {"conversation_id": self.session, "workspace_roots": [str(self.project)]}

    def context(self, event, reply):
        assert reply.pop("continue", False) == (event == "beforeSubmitPrompt")
        assert reply.keys() <= {"additional_context"}
        self.message = reply.get("additional_context", "")
        return self.message

    def start(self):
        return self.send("sessionStart")

    def prompt(self, text):
        return self.send("beforeSubmitPrompt", prompt=text)

    def write(self, name):
        assert not self.send("afterFileEdit", file_path=str(self.project / name), edits=[])
        return self.send("postToolUse", tool_name="Write", tool_input={"file_path": name})

    def stop(self, text, status="completed"):
        return self.send("afterAgentResponse", text=text) + self.send("stop", status=status, loop_count=0)

    def compact(self):
        return self.send("preCompact", trigger="auto") + self.prompt("go on")


class OpenCode(ClaudeCode):
    name = "opencode"

    def context(self, event, reply):
        self.message = reply.get("message")
        return reply.get("context", "")

    def start(self, source="startup"):
        return self.send("start", source=source)

    def prompt(self, text):
        return self.send("prompt", prompt=text)

    def write(self, name):
        return self.send("tool", tool_name="edit", tool_input={"filePath": name})

    def stop(self, text):
        return self.send("stop", last_assistant_message=text, status="completed")
