"""The server against a client that speaks raw JSON-RPC, as one that the SDK would not let send these."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from memidx.hosts.mcp_roots import local_path
from tests.support import MEMIDX, read

SAVE = {"name": "memory_save", "arguments": {"topic": "port", "content": "The port is 81."}}
READ = {"name": "memory_read", "arguments": {}}


class Server(subprocess.Popen):
    def send(self, **message):
        self.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
        self.stdin.flush()

    def receive(self):
        return json.loads(self.stdout.readline())

    def ask(self, id, params):
        self.send(id=id, method="tools/call", params=params)
        return self.receive()


@contextmanager
def serving(cwd, **capabilities):
    with Server([*MEMIDX, "mcp"], cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        client = {"name": "test", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": client}
        server.send(id=0, method="initialize", params=hello)
        server.receive()
        server.send(method="notifications/initialized")
        try:
            yield server
        finally:
            server.kill()


@pytest.mark.parametrize(
    ("root", "on_linux", "on_windows"),
    [
        ("file:///c%3A/my%20shop", "/mnt/c/my shop", r"C:\my shop"),
        ("file://c:/shop", "/mnt/c/shop", r"C:\shop"),
        (r"c:\100%25", "/mnt/c/100%25", r"C:\100%25"),
        ("file://wsl.localhost/Ubuntu/home/a", "/home/a", r"\\wsl.localhost\Ubuntu\home\a"),
        ("file://wsl%24/Ubuntu/home/a", "/home/a", r"\\wsl$\Ubuntu\home\a"),
        (r"\\wsl.localhost\Debian\home\a", None, r"\\wsl.localhost\Debian\home\a"),
        ("file://server/share/shop", None, r"\\server\share\shop"),
        ("file://localhost/srv/C%23", "/srv/C#", r"\srv\C#"),
        ("https://example.invalid/shop", None, None),
    ],
)
def test_a_root_is_understood_in_any_spelling(root, on_linux, on_windows, monkeypatch):
    monkeypatch.setenv("WSL_DISTRO_NAME", "Ubuntu")
    assert (local_path(root, windows=False), local_path(root, windows=True)) == (on_linux, on_windows)


def test_a_server_started_in_the_home_folder_takes_the_first_usable_root(project, memory_file, home):
    roots = ["vscode-vfs://github/a/b", home.parent.as_uri(), str(project)]
    with serving(home.parent, roots={}) as server:
        question = server.ask(1, SAVE)
        server.send(id=question["id"], result={"roots": [{"uri": root} for root in roots]})
        assert not server.receive()["result"]["isError"]
    assert "81" in read(memory_file)


def test_cursors_workspace_is_the_project_where_there_are_no_roots(project, memory_file, home, monkeypatch):
    monkeypatch.setenv("WORKSPACE_FOLDER_PATHS", f"{project},{home}")
    with serving(home.parent) as server:
        server.ask(1, SAVE)
    assert "81" in read(memory_file)


def test_a_save_that_waits_for_a_lock_can_be_cancelled_and_ends_with_the_input(memory, project, memory_file):
    with serving(project) as server:
        with memory.context.folder("project").locked():
            server.send(id=1, method="tools/call", params=SAVE)
            assert server.ask(2, READ)["id"] == 2
            time.sleep(0.5)  # for the save to reach the lock
            server.send(method="notifications/cancelled", params={"requestId": 1})
            assert server.ask(3, READ)["id"] == 3
        time.sleep(0.3)
        with memory.context.folder("project").locked():
            server.send(id=4, method="tools/call", params=SAVE)
            server.stdin.close()
            assert server.wait(timeout=15) == 0
    assert not memory_file.exists()


def test_other_calls_are_answered_while_a_read_waits_for_the_index(memory, project, tmp_path):
    (tmp_path / "zoo").mkdir()
    memory.at(tmp_path / "zoo").save("zebra", "The zebra eats hay.")
    memory.projects_share(tmp_path / "zoo")
    with memory.context.index.generations.build_lock(), serving(project) as server:
        everywhere = READ | {"arguments": {"scope": "all", "keywords": "zebra"}}
        server.send(id=1, method="tools/call", params=everywhere)
        assert [server.ask(id, call)["id"] for id, call in ((2, READ), (3, SAVE))] == [2, 3]


@pytest.mark.skipif(sys.platform != "linux", reason="reads the server's peak memory from /proc")
def test_a_line_of_a_gigabyte_is_refused_in_bounded_memory(project):
    with serving(project) as server:
        for start, megabytes, end in ((b'"id":7,', 1024, b""), (b"", 20, b',"id":7')):
            server.stdin.write(b'{"jsonrpc":"2.0",' + start + b'"method":"tools/call","params":{"id":1,"a":"')
            server.stdin.writelines([b"x" * (1 << 20)] * megabytes)
            server.stdin.write(b'"}' + end + b"}\n")
            server.stdin.flush()
            reply = server.receive()
            assert reply["id"] == 7 and "limit" in reply["error"]["message"]
        assert not server.ask(8, SAVE)["result"]["isError"]
        with open(f"/proc/{server.pid}/status") as status:
            peak_kb = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    assert peak_kb < 250_000
