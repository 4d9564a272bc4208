import re
import signal
import socket
import sys
from urllib.parse import quote, urlsplit

import pytest

from memidx import limits
from tests.support import eventually, read, write

FACT = {"action": "add", "scope": "project", "mode": "new", "topic": "t", "content": "A fact."}


def test_the_url_is_on_loopback_with_a_token_for_each_run(start_panel):
    first, second = start_panel(), start_panel()
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/", first.url)
    assert first.get("").status == 200
    assert second.get(first.base).status == 403
    assert first.get(first.base.rstrip("/")).headers["Location"] == first.base


def test_without_the_token_nothing_is_read_or_written(panel, memory_file):
    for path in ("/", "/browse", "/static/panel.js", f"{panel.base[:-2]}/browse", "/%E4%B8%AD/", "//browse"):
        assert (panel.get(path).status, panel.post(path, **FACT).status) == (403, 403)
    assert "memidx ui" in panel.get("/").text
    assert not memory_file.exists()


def test_a_foreign_host_or_origin_is_refused_even_with_the_token(panel, memory_file):
    for headers in (
        {"Host": f"elsewhere.invalid:{panel.port}"},
        {"Host": f"127.0.0.1.elsewhere.invalid:{panel.port}"},
        {"Origin": "http://elsewhere.invalid"},
        {"Origin": "http://127.0.0.1"},
        {"Origin": "null"},
    ):
        assert (panel.get("", **headers).status, panel.post("", headers, **FACT).status) == (403, 403)
    assert not memory_file.exists()
    local = f"localhost:{panel.port}"
    assert panel.post("", {"Host": local, "Origin": f"http://{local}"}, **FACT).status == 200
    assert "A fact." in read(memory_file)


def test_every_reply_has_a_strict_policy_and_no_cors(panel):
    preflight = panel.request("OPTIONS", "browse", headers={"Origin": "http://elsewhere.invalid"})
    for reply in (panel.get(""), panel.get("static/panel.js"), panel.get("nowhere"), preflight):
        policy = reply.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy and "*" not in policy
        assert reply.headers["Cache-Control"] == "no-store"
        assert not [name for name in reply.headers if name.lower().startswith(("access-control", "set-c"))]
    assert panel.get("static/../app.py").status == 404


def test_a_project_cannot_be_named_by_its_path(panel, memory, tmp_path):
    other = write(tmp_path / "other" / ".dsh-memory" / "MEMORY.md", "- Not for you.\n")
    memory.projects_add(tmp_path / "other")
    reply = panel.post(f"browse?project={quote(str(tmp_path / 'other'))}", **FACT)
    assert reply.status == 404 and "Not for you" not in reply.body
    assert read(other) == "- Not for you.\n"
    link = panel.get("projects?name=other").link("project=")
    assert "other" not in link and "Not for you" in panel.get(link).text
    memory.projects_ignore(tmp_path / "other")
    assert panel.get(link).status == 404


def test_reading_a_form_address_changes_nothing(panel, memory, memory_file):
    memory.save("t", "Stays.")
    panel.get(f"browse?action=delete&key={panel.get('').keys[0]}")
    assert "Stays." in read(memory_file)


def test_an_oversize_request_is_refused_unread(panel):
    too_long = {"Content-Length": str(limits.REQUEST_BYTES + 1)}
    assert panel.request("POST", "browse", headers=too_long).status == 413


def test_a_port_in_use_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}" in cli("ui", "--no-browser", "--port", port, status=1).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="uses a shell script and SIGINT")
def test_the_browser_gets_an_address_that_works_once_and_ctrl_c_ends_the_run(start_panel, tmp_path):
    seen = write(tmp_path / "opened", "")
    browser = write(tmp_path / "browser", f'#!/bin/sh\necho "$1" > "{seen}"\n')
    browser.chmod(0o755)
    panel = start_panel("--port", "0", env={"BROWSER": str(browser)})
    opened = urlsplit(eventually(lambda: read(seen).strip())).path
    assert opened != panel.base
    assert panel.get(opened).headers["Location"] == panel.base
    assert panel.get(opened).status == 403
    panel.process.send_signal(signal.SIGINT)
    assert panel.process.wait(30) == 0


def test_the_panel_runs_the_daily_maintenance(start_panel, memory):
    memory.config_set("timer.enabled", True)
    start_panel()
    assert eventually(lambda: memory.timer_state().last_result, 90) == "ok"
