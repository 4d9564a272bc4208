"""The real DSH host with a scripted model, judged by the requests that the model receives."""

import json
import os
import signal
import sys
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec

import pytest

from memidx.agent import tools
from memidx.hosts.registry import instruction_files_of
from memidx.store.files import locked_for_turns
from memidx.texts import t
from tests.hosts.anthropic_mock import Provider, Refuse, Say, Use
from tests.support import eventually, journal_of, read, write

pytestmark = [
    pytest.mark.host,
    pytest.mark.skipif(not find_spec("deepseek_harness"), reason="needs the real host: the `dsh` extra"),
]

ONLINE_ROWS = [
    "session-telemetry-otel",
    "session-log-deepseek",
    "plugin-package-inventory-deepseek",
    "llm-deepseek-account",
    "web-search-deepseek",
    "web-deepseek-api",
    "web-fetch-http",
    "tool-web",
    "session-title-llm",
]
# The SDK has no stop button and shows no plugin list, so a plugin of the tests' own gives the model both.
TEST_PLUGIN = """
export const inject = ['tools']
export function apply(ctx) {
  const tool = (name, execute) => ctx.tools.register({
    name, description: name, parameters: { type: 'object', properties: {} }, execute,
    output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] } })
  tool('press_stop', async (_, exec) => { exec.agent.cancel({ kind: 'user' }); return 'stopped' })
  tool('describe_memidx', async () =>
    JSON.stringify(ctx.get('pluginPackages').metaOf('memidx-dsh', ctx.baseUrl)))
}
"""
SLEEP = "import time; time.sleep(600)"
EARLIER = "[user] Why is the build slow?"


class Host:
    def __init__(self, harness, provider):
        self.harness, self.provider = harness, provider

    def turn(self, prompt, *steps, session=None, ends="completed"):
        """The requests that this turn made."""
        before = len(self.provider.requests)
        self.provider.script.extend(steps)
        assert self.harness.run(prompt, session_id=session).finish_reason == ends, self.log
        return self.provider.requests[before:]

    @property
    def log(self):
        return "\n".join(self.harness.client._stderr_lines)


@pytest.fixture
def boot(cli, home, project, tmp_path, monkeypatch):
    from deepseek_harness import DeepSeekHarness

    for name in set(os.environ) - {"PATH", "HOME", "USERPROFILE", "SYSTEMROOT", "MEMIDX_HOME", "MEMIDX_LANG"}:
        monkeypatch.delenv(name)
    cli("install", "dsh")
    change_json(
        home, "launch.json", startTimeoutMs=60_000, eventTimeoutMs=60_000
    )  # a busy machine is no hang
    plugin = {"id": "tests", "name": str(write(tmp_path / "plugin" / "index.mjs", TEST_PLUGIN))}

    @contextmanager
    def boot(*rows, cwd=project):
        rows = [*({"id": x, "disabled": True} for x in ONLINE_ROWS), {"insert": [plugin]}, *rows]
        options = {
            "dsh_home": str(home),
            "cwd": str(cwd),
            "api_key": "unused",
            "patches": (str(write(tmp_path / "tests.patch.yml", json.dumps(rows))),),
            "env": {"DSH_TELEMETRY_DISABLED": "1"},
            "initialize_timeout_seconds": 120,
        }
        with Provider() as provider, DeepSeekHarness(base_url=provider.url, **options) as harness:
            yield Host(harness, provider)

    return boot


def save(topic, content):
    return Use("memory_save", {"topic": topic, "content": content})


def writes(*names):
    return [Use("write", {"file_path": name, "content": "x"}) for name in names]


def digests(home):
    return "".join(map(read, (home / "memory" / "shortterm").glob("*.md")))


def change_json(home, name, **values):
    path = home / "node_modules" / "memidx-dsh" / name
    write(path, json.dumps(json.loads(read(path)) | values))


def test_facts_last_between_conversations_under_constant_rules(boot, memory_file):
    with boot() as host:
        saves = save("indent", "Indent with 4 spaces."), save("indent", "Indent with tabs.")
        first = host.turn("Remember the style.", *saves, session="first")
        second = host.turn("What is the style?", Use("memory_read", {}), Use("memory_save", {"topic": "x"}))
        eventually(lambda: "memidx conflicts" in host.log)
    assert len({request.system for request in first + second}) == 1
    assert first[0].system.count(tools.rules()) == 1
    assert t("dsh.install_again") not in first[0].system
    offered = {tool["name"]: tool["input_schema"] for tool in first[0].body["tools"]}
    assert all(offered[name] == tool.parameters() for name, tool in tools.TOOLS.items())
    assert "Indent with 4 spaces." in second[-1].results[0]
    assert '<conflicts pending="1">' in second[-1].results[0]
    assert "Indent with tabs" not in json.dumps(second[-1].body)
    assert "`content` is required" in second[-1].results[1]
    assert journal_of(memory_file)[0]["session"] == "first"


def test_three_writes_bring_one_reminder_and_a_save_prevents_it(boot):
    reminder = t("sessions.reminder")
    with boot() as host:
        forgetful = host.turn("Work.", *writes("a", "b", "c", "d"))
        careful = host.turn("Work.", *writes("e", "f"), save("topic", "A fact."), *writes("g", "h"))
    assert [request.conversation.count(reminder) for request in forgetful] == [0, 0, 0, 1, 1]
    assert reminder not in careful[-1].conversation


def test_recall_comes_once_at_the_start_and_only_from_this_project(boot, home, tmp_path):
    (other := tmp_path / "other").mkdir()
    with boot() as host:
        first = host.turn("Why is the build slow?", Say("The cache key held the date."), session="a")
        first += host.turn("Thanks.", session="a")
        second = host.turn("Hello.", Use("memory_read", {}), session="b") + host.turn("More.", session="b")
    with boot(cwd=other) as host:
        elsewhere = host.turn("Hello.", Use("memory_search", {"query": "slow build", "scope": "all"}))
        host.harness.resume_session("b")
        resumed = host.turn("Back again.", save("where", "In the shop."), session="b")
    assert not any(EARLIER in request.conversation for request in first)
    assert {request.conversation.count(EARLIER) for request in second + resumed} == {1}
    assert "The cache key held the date." in second[0].conversation
    assert "cache key" not in elsewhere[-1].conversation
    assert digests(home).count("Why is the build slow?") == 1  # the recall is not captured in its turn
    assert not (other / ".dsh-memory").exists()


def test_rules_changes_and_facts_about_files_arrive_once_with_no_memory_tool(boot, memory, project):
    texts = rule, about_file, added = (
        "NEVER force-push to main.",
        "Hold no lock in pool.py.",
        "Buttons are green.",
    )
    memory.save("git", rule)
    memory.archive(memory.save("locks", about_file).id)
    look = Use("read", {"file_path": str(write(project / "pool.py", "pass\n"))})
    with boot({"id": "compaction-basic", "config": {"retainTokens": 50}}) as host:
        requests = host.turn("Hello.", look, look, save("own", "Saved by the model."), session="s")
        memory.save("colour", added)
        requests += host.turn("Go on. " * 300, Say("At length. " * 300, input_tokens=900_000), session="s")
        assert "Saved by the model." not in requests[-1].conversation
        requests += host.turn("And then?", session="s")
    counts = [tuple(map(request.conversation.count, texts)) for request in requests]
    assert counts == [(1, 0, 0), (1, 1, 0), (1, 1, 0), (1, 1, 0), (1, 1, 1), (1, 0, 1)]
    assert rule not in requests[0].system


def test_a_briefing_that_misses_its_deadline_comes_with_the_next_turn(boot, memory, home):
    memory.save("git", "NEVER force-push to main.")
    change_json(home, "launch.json", eventTimeoutMs=300)
    with boot() as host:
        with locked_for_turns(str(home / "memidx" / "given")):
            (first,) = host.turn("Hello.", session="s")
        eventually(lambda: list((home / "memidx" / "given").glob("*.json")))
        host.turn("More.", Use("memory_read_page", {"title": "Any"}), session="s")
    assert "force-push" not in first.conversation
    assert host.provider.requests[-1].conversation.count("force-push") == 1


def test_recall_is_restored_once_after_compaction(boot):
    with boot({"id": "compaction-basic", "config": {"retainTokens": 50}}) as host:
        host.turn("Why is the build slow?", Say("The cache key held the date."))
        host.turn("Tell me more. " * 300, Say("At length. " * 300, input_tokens=900_000), session="long")
        after = host.turn("And then?", Use("memory_read", {}), session="long")
        assert host.provider.summaries
    assert "Earlier work, in short." in after[0].conversation
    assert [request.conversation.count(EARLIER) for request in after] == [1, 1]


def test_recall_is_restored_once_in_an_overflow_retry(boot):
    with boot() as host:
        host.turn("Why is the build slow?", Say("The cache key held the date."))
        host.turn("Tell me more. " * 300, Say("At length. " * 300), session="long")
        _, retry = host.turn("And then?", Refuse("maximum context length exceeded"), session="long")
    assert "Earlier work, in short." in retry.conversation
    assert retry.conversation.count(EARLIER) == 1


def test_the_persons_turns_are_captured_and_no_subagents(boot, home):
    task = {"description": "Look", "prompt": "SUBAGENT task"}

    def answer(request):
        return Say("SUBAGENT answer" if "SUBAGENT task" in request.conversation else "Delegated.")

    with boot() as host:
        host.turn("ABORTED prompt", Use("press_stop", {}), session="s", ends="aborted")
        host.turn("FAILED prompt", Refuse("bad request"), session="s", ends="error")
        host.turn("Why is the build slow?", Say("The cache key."), session="s")
        host.turn("Delegate it.", Use("subagent", task), answer, answer, answer)
        # The subagent works in the background, and its answer then starts a turn of the parent's.
        eventually(lambda: any("SUBAGENT answer" in x.conversation for x in host.provider.requests))
    (delegated,) = (x for x in host.provider.requests if "SUBAGENT task" in x.conversation)
    assert delegated.conversation.count(EARLIER) == 1  # a subagent is briefed too
    captured = digests(home)
    assert "[user] Delegate it.\n[assistant] Delegated." in captured
    assert EARLIER in captured
    assert "[user] ABORTED prompt\n\n## " in captured and "[user] FAILED prompt\n\n## " in captured
    assert not any(word in captured for word in ("SUBAGENT task", "runtime context", "<memidx-"))


def test_editing_a_memory_file_is_steered_to_the_tools(boot, memory, memory_file, project):
    memory.save("port", "The port is 8080.")
    before = read(memory_file)
    edit = Use("edit", {"file_path": str(memory_file), "old_string": "8080", "new_string": "1"})
    with boot() as host:
        requests = host.turn("Change it.", *writes(".dsh-memory/MEMORY.md"), edit, *writes("MEMORY.md"))
    assert ["memory_save" in result for result in requests[-1].results] == [True, True, False]
    assert read(memory_file) == before
    assert read(project / "MEMORY.md") == "x"


def test_the_other_editor_tool_is_treated_as_edit_is(boot, memory, memory_file, project):
    memory.save("port", "The port is 8080.")
    before, tool = read(memory_file), partial(Use, "str_replace_editor")
    edit = tool({"command": "str_replace", "path": str(memory_file), "old_str": "8080", "new_str": "1"})
    creates = [tool({"command": "create", "path": str(project / name), "file_text": "x"}) for name in "abc"]
    with boot({"insert": [{"id": "editor", "name": "@deepseek-ai/dsh-tool-str-replace-editor"}]}) as host:
        requests = host.turn("Change it.", edit, *creates)
    assert "memory_save" in requests[-1].results[0] and read(memory_file) == before
    assert [x.conversation.count(t("sessions.reminder")) for x in requests[-2:]] == [0, 1]


def test_the_rows_config_is_used(boot, memory, project):
    memory.save("deploys", "Deploys use pnpm.", scope="user")
    with boot({"id": "memidx", "config": {"projectMemoryDir": "notes", "autoRecall": True}}) as host:
        requests = host.turn("How do deploys work with pnpm?", save("port", "It is 8080."), session="s")
        requests += host.turn("Deploys and pnpm, again?", session="s")
    assert {request.conversation.count("Deploys use pnpm.") for request in requests} == {1}
    assert "It is 8080." in read(project / "notes" / "MEMORY.md")


def test_the_host_finds_the_title_description_and_icon(boot):
    with boot() as host:
        meta = json.loads(host.turn("Describe.", Use("describe_memidx", {}))[-1].results[0])
    assert meta["title"] == {"en": "memidx memory", "zh": "memidx 记忆"}
    assert "memidx ui" in meta["description"]["en"]
    assert meta["icon"].startswith("data:image/svg+xml")


@pytest.mark.skipif(sys.platform == "win32", reason="stops a process with a signal")
def test_the_host_goes_on_when_python_dies_or_hangs(boot, home, tmp_path):
    pid_file = tmp_path / "child.pid"
    start = f"import os, runpy; open({str(pid_file)!r}, 'w').write(str(os.getpid()))"
    command = [
        sys.executable,
        "-c",
        f"{start}; runpy.run_module('memidx.hosts.dsh.child', run_name='__main__')",
    ]
    change_json(home, "launch.json", command=command, eventTimeoutMs=500, toolTimeoutMs=5000)
    with boot() as host:
        os.kill(int(read(pid_file)), signal.SIGKILL)
        assert "m001" in host.turn("After a crash.", save("a", "First."))[-1].results[0]
        os.kill(int(read(pid_file)), signal.SIGSTOP)
        results = host.turn("In a hang.", *writes("a"), save("b", "Second."), save("b", "Second."))[
            -1
        ].results
    assert "Created file" in results[0]
    assert "memidx is not answering" in results[1]
    assert "m002" in results[2]


@pytest.mark.parametrize(
    ("name", "values", "complaint"),
    [
        ("launch.json", {"command": ["/no/such/python"]}, "memidx doctor"),
        ("launch.json", {"command": [sys.executable, "-c", SLEEP], "startTimeoutMs": 300}, "memidx doctor"),
        ("package.json", {"engines": {"dsh": ">=9"}}, ">=9"),
    ],
)
def test_the_host_runs_without_a_plugin_that_cannot(boot, home, name, values, complaint):
    change_json(home, name, **values)
    with boot() as host:
        (request,) = host.turn("Hello.")
        eventually(lambda: complaint in host.log)
    assert "memory_save" not in json.dumps(request.body)


def test_switching_turns_the_older_plugin_off_and_uninstalling_turns_it_on(boot, cli, home, tmp_path):
    cli("uninstall", "dsh")
    older = write(
        tmp_path / "older" / "index.mjs",
        TEST_PLUGIN.replace("press_stop", "memory_save").replace("describe_memidx", "older"),
    )
    with boot():
        pass  # the host lays out its profile
    row = {"id": "dsh-memory", "name": str(older), "config": {"maxChars": 900}}
    write(home / "profiles" / "sdk" / "cordis.patch.yml", json.dumps([{"insert": [row]}]))
    for command, present, absent in (
        ("install", "memory_read", "older"),
        ("uninstall", "older", "memory_read"),
    ):
        cli(command, "dsh", *["--yes"] * (command == "install"))
        with boot() as host:
            offered = [tool["name"] for tool in host.turn("Hello.")[0].body["tools"]]
        assert present in offered
        assert absent not in offered


def test_the_instruction_files_are_in_the_first_request(boot, project):
    (project / ".git").mkdir()
    for number, name in enumerate(("AGENTS.md", "CLAUDE.md", "web/AGENTS.local.md", "web/CLAUDE.local.md")):
        write(project / name, f"zeppelin{number}")
    with boot(cwd=project / "web") as host:
        (request,) = host.turn("Hello.")
    paths = instruction_files_of("dsh", str(project), str(project / "web"))
    assert len(paths) == 4 and all(read(project / path) in json.dumps(request.body) for path in paths)
