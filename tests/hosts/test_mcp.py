"""The official SDK's client against the installed command."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, StdioServerParameters, types

from memidx import Memory
from memidx.agent import tools
from memidx.agent.conversation import Conversation
from tests.support import eventually, journal_of, read, write

COMMAND = shutil.which("memidx", path=os.path.dirname(sys.executable))
TOKEN = "ghp_" + "Zq7Lm2Xv9Rt4" * 3


class Agent:
    def __init__(self, portal, client):
        self.client, self.run = client, portal.call

    def __call__(self, tool, /, fails=False, **arguments):
        result = self.run(self.client.call_tool, tool, arguments)
        assert result.is_error == fails, result
        return result.content[0].text


@contextmanager
def connect(cwd, roots=None, env=None, args=(), **options):
    async def list_roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=root.as_uri()) for root in roots])

    server = StdioServerParameters(
        command=COMMAND, args=[*args, "mcp"], cwd=cwd, env=os.environ | (env or {})
    )
    client = Client(server, list_roots_callback=None if roots is None else list_roots, **options)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Agent(portal, client)


@pytest.fixture
def other(tmp_path):
    (tmp_path / "新 闻").mkdir()
    return tmp_path / "新 闻"


def capture(memory, session, prompt, answer):
    conversation = Conversation(memory, session)
    conversation.prompted(prompt)
    conversation.finished(answer)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_client_can_use_every_tool_and_the_prompt(memory, project, memory_file, mode):
    capture(memory, "earlier", "Why is the build slow?", "The cache key held the date.")
    with connect(project, mode=mode) as agent:
        assert agent.client.instructions == tools.rules()
        listed = agent.run(agent.client.list_tools).tools
        assert [tool.name for tool in listed] == list(tools.TOOLS)
        read_only = {tool.name for tool in listed if tool.annotations.read_only_hint}
        assert read_only == {"memory_read", "memory_search", "memory_read_page", "memory_read_conversation"}
        wire = [tool.model_dump_json(by_alias=True, exclude_none=True) for tool in listed]
        assert len("".join([*wire, tools.rules()]).encode()) < 7000

        assert "m001" in agent("memory_save", topic="package-manager", content="Deploys use pnpm. Độ 中文 🎉")
        assert "Độ 中文 🎉" in agent("memory_read")
        assert "pnpm" in agent("memory_search", query="which package manager do we deploy with")
        assert "cache key" in agent("memory_search", query="slow build", kind="turn")
        agent("memory_archive", id="m001")
        assert "archived" in agent("memory_read", keywords="pnpm")
        agent("memory_save_page", title="Release", content="Tag it.", domain="execution", aliases=["发布"])
        assert "Tag it." in agent("memory_read_page", title="发布")
        assert "one of: new, append, update" in agent("memory_save", True, topic="a", content="b", mode="x")

        assert [prompt.name for prompt in agent.run(agent.client.list_prompts).prompts] == [
            "compile",
            "review",
        ]
        assert "memidx review" in agent.run(agent.client.get_prompt, "review").messages[0].content.text
        assert "cache key" in agent.run(agent.client.get_prompt, "compile").messages[0].content.text
        assert "cache key" not in agent.run(agent.client.get_prompt, "compile").messages[0].content.text
        with pytest.raises(MCPError, match="compile"):
            agent.run(agent.client.get_prompt, "other")
    first = journal_of(memory_file)[0]
    assert first["session"].startswith("mcp-")
    assert "by" not in first


def test_no_tool_reaches_what_a_model_may_not_see(memory, project, memory_file, other, tmp_path):
    (shared := tmp_path / "library").mkdir()
    memory.save("zebra", "The zebra is in use.")
    memory.save("zebra", "The zebra is HIDDEN while pending.")
    memory.archive(memory.save("zebra-old", "The zebra is HIDDEN as obsolete.").id, obsolete=True)
    typed = f"\n## {TOKEN}\n\n- The zebra key is {TOKEN} <!-- id:m050 topic:zebra-key area:{TOKEN} -->\n"
    write(memory_file, read(memory_file) + typed)
    page = f"---\ntitle: Zebra keys\naliases: [{TOKEN}]\n---\n" + f"A zebra holds {TOKEN} here. " * 30
    write(memory_file.with_name("knowledge") / "Zebra keys.md", page)
    memory.at(other).save("zebra", "The zebra is HIDDEN in another project.")
    memory.at(other).page_save("Zebra HIDDEN", "A HIDDEN zebra page.", "knowledge", aliases=["Zebra plan"])
    memory.at(shared).save("zebra", "The zebra is shared.")
    memory.projects_share(shared)
    for folder in (other, shared):
        capture(memory.at(folder), f"in-{len(folder.name)}", "Is the zebra HIDDEN?", "A HIDDEN zebra turn.")
    assert sum("HIDDEN" in hit.content for hit in memory.search("zebra", "all", limit=50)) >= 4

    calls = [("memory_read_page", {"title": x}) for x in ("Zebra keys", "Zebra plan", "Zebra", "../MEMORY")]
    calls += [("memory_read_page", {"title": str(other / ".dsh-memory" / "MEMORY.md")})]
    for scope in ("project", "user", "both", "all"):
        filters = ({}, {"topic": "zebra"}, {"keywords": "zebra hidden m002"})
        calls += [("memory_read", {"scope": scope} | x) for x in filters]
        kinds = (None, "fact", "archived", "page", "turn")
        calls += [("memory_search", {"query": "zebra hidden", "scope": scope, "kind": x}) for x in kinds]
    calls += [("memory_archive", {"id": x}) for x in ("m002", "m003")]
    calls += [
        ("memory_save", {"topic": "zebra", "content": "A third view."}),
        ("memory_save", {"topic": "zebra", "content": "By id.", "mode": "update", "id": "m002"}),
        ("memory_save", {"topic": "zebra", "content": "By topic.", "mode": "update"}),
        ("memory_save", {"topic": "zebra-key", "content": "It is in the vault."}),
        ("memory_save", {"topic": "zebra-key", "content": "It was rotated.", "mode": "update"}),
    ]
    with connect(project) as agent:
        for tool, arguments in (("memory_read", "keywords"), ("memory_search", "query")):
            assert "No memories match" in agent(tool, scope="all", **{arguments: TOKEN[4:]})
        replies = "\n".join(agent.run(agent.client.call_tool, *call).content[0].text for call in calls)
        replies += agent.run(agent.client.get_prompt, "compile").messages[0].content.text
    assert "HIDDEN" not in replies
    assert TOKEN[4:12] not in replies
    for seen in ("The zebra is in use.", "The zebra is shared.", "A zebra holds [memidx:masked]", "them: 1"):
        assert seen in replies
    assert 'said: "The zebra key is [memidx:masked]' in replies


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.filterwarnings("ignore:The roots capability")
def test_the_clients_root_is_the_project_and_is_followed(project, other, tmp_path, mode):
    roots = [other]
    with connect(tmp_path, roots, {"CLAUDE_PROJECT_DIR": str(tmp_path)}, mode=mode) as agent:
        agent("memory_save", topic="where", content="In the news.")
        roots[:] = [project]
        if mode == "legacy":
            agent.run(agent.client.send_roots_list_changed)
        eventually(lambda: "No memories yet" in agent("memory_read", scope="project"))
    assert "In the news." in read(other / ".dsh-memory" / "MEMORY.md")


def test_without_roots_the_hosts_variable_comes_before_the_directory(project, other, memory_file):
    with connect(other, [], {"CLAUDE_PROJECT_DIR": str(project)}, mode="legacy") as agent:
        agent("memory_save", topic="where", content="In the shop.")
    assert "In the shop." in read(memory_file)


def test_a_directory_on_the_command_line_outranks_the_roots(project, other, memory_file):
    with connect(other, [other], args=["-C", str(project)]) as agent:
        agent("memory_save", topic="where", content="In the shop.")
    assert "In the shop." in read(memory_file)


def test_the_home_folder_is_no_project(home):
    with connect(home.parent) as agent:
        assert "scope `user`" in agent("memory_save", True, topic="style", content="Be brief.")
        agent("memory_save", topic="style", content="Be brief.", scope="user")
        text = agent("memory_read")
    assert "Be brief." in text
    assert "No project is open" in text
    assert not (home.parent / ".dsh-memory").exists()


def test_a_running_server_follows_files_and_settings(memory, project, other, home):
    config = write(home / "memidx" / "config.toml", "maxEntries = 'many'\n")
    with connect(project) as agent:
        assert "maxEntries" in agent("memory_read", True)
        config.unlink()
        memory.at(other).save("port", "The port is 8080.")
        memory.projects_share(other)
        assert "8080" in agent("memory_read", scope="all", keywords="port")
        write(other / ".dsh-memory" / "MEMORY.md", "- The port is 9090.\n")
        eventually(lambda: "9090" in agent("memory_read", scope="all", keywords="port"))
        memory.projects_unshare(other)
        assert "9090" not in agent("memory_read", scope="all", keywords="port")


def test_stdout_is_json_rpc_whatever_is_broken(project, memory_file, home):
    with Memory(project) as memory:
        memory.save("port", "The port is 8080.")
        memory.rebuild()
    for database in (home / "memidx" / "index").glob("*.db"):
        database.write_bytes(b"not a database" * 1000)
    write(memory_file.with_name("knowledge") / "Broken.md", "---\ntitle: [oops\n---\nThe port moved.\n")
    write(home / "memidx" / "config.toml", "noSuchKey = 1\n")
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    search = {"name": "memory_search", "arguments": {"query": "port"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": search},
    ]
    lines = ["not JSON", *(json.dumps({"jsonrpc": "2.0"} | x) for x in messages)]
    debugging = "import logging; logging.basicConfig(level=10); from memidx.__main__ import main; main()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([sys.executable, "-c", debugging, "mcp"], cwd=project, **pipes) as server:
        print(*lines, sep="\n", file=server.stdin, flush=True)
        replies = []
        while not replies or replies[-1].get("id") != 2:
            replies.append(json.loads(server.stdout.readline()))
        assert server.communicate(timeout=30)[0] == ""
    assert server.returncode == 0
    assert {reply["jsonrpc"] for reply in replies} == {"2.0"}
    text = replies[-1]["result"]["content"][0]["text"]
    assert "8080" in text
    assert "The port moved." in text
