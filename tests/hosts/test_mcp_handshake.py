"""A client that tries the newer protocol first, and falls back on the same connection."""

import subprocess

from tests.hosts.test_mcp_robustness import SAVE, Server
from tests.support import MEMIDX, read


def test_a_client_that_tired_of_waiting_for_discovery_is_served_after_its_handshake(project, memory_file):
    client = {"name": "test", "version": "1"}
    about = {"protocolVersion": "2026-07-28", "clientInfo": client, "clientCapabilities": {}}
    envelope = {f"io.modelcontextprotocol/{key}": value for key, value in about.items()}
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
    with Server([*MEMIDX, "mcp"], cwd=project, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.send(id=0, method="server/discover", params={"_meta": envelope})
        server.send(id=1, method="initialize", params=hello)
        answer = next(x for x in iter(server.receive, None) if x["id"] == 1)
        assert answer["result"]["protocolVersion"] == "2025-11-25"
        server.send(method="notifications/initialized")
        assert not server.ask(2, SAVE)["result"]["isError"]
        server.stdin.close()
        assert server.wait(30) == 0
    assert "The port is 81." in read(memory_file)
