"""The two Python processes behind the bridge, asked as the bridge asks them."""

import json
import subprocess
import sys
from base64 import b64decode
from pathlib import Path

import pytest

from memidx.agent import tools
from memidx.features.outdated.checkout import marks_path
from memidx.hosts.dsh import PROTOCOL
from memidx.texts import t
from tests.features.outdated.support import commit, start_repository
from tests.support import eventually, write


def ask(module, home, *requests, options=()):
    """The results of these `(op, data)` requests, and the process's log."""
    lines = [{"home": str(home), "config": {"timer": {"enabled": False}}}]
    lines += [{"id": number, "op": op, "data": data} for number, (op, data) in enumerate(requests)]
    done = subprocess.run(
        [sys.executable, *options, "-m", f"memidx.hosts.dsh.{module}"],
        input="".join(json.dumps(line) + "\n" for line in lines),
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    assert "Traceback" not in done.stderr
    replies = sorted(map(json.loads, done.stdout.splitlines()), key=lambda reply: reply["id"])
    return [reply["result"] for reply in replies], done.stderr


def opening(folder, view=""):
    target = f"/memidx/{str(folder).encode().hex()}/{view}"
    return "request", {"method": "GET", "target": target, "headers": {}, "body": ""}


def test_the_released_bridge_keeps_its_tools_and_the_person_is_told_to_install_again(home, project, memory):
    memory.save("git", "NEVER force-push to main.")
    who = {"session": "s", "cwd": str(project)}
    (hello, recall, step, wrote, saved), log = ask(
        "child",
        home,
        ("hello", {}),
        ("recall", who),
        ("step", {"prompt": "Hello.", "steering": False, **who}),
        ("wrote", {"path": str(project / "a.py"), **who}),
        ("tool", {"name": "memory_save", "arguments": {"topic": "port", "content": "It is 80."}, **who}),
    )
    assert hello["rules"].startswith(tools.rules()) and "`memidx install dsh`" in hello["rules"]
    assert log.count(t("dsh.install_again")) == 1
    assert (recall, wrote, saved["is_error"]) == (None, None, False)
    assert "force-push" in step["facts"]


def test_a_conversations_process_loads_no_part_of_the_panel(home):
    (hello,), log = ask("child", home, ("hello", {"protocol": PROTOCOL}), options=("-X", "importtime"))
    assert hello["rules"] == tools.rules()
    assert "memidx.agent" in log and "memidx.web" not in log and "starlette" not in log


@pytest.mark.parametrize("op", ["check", "finished"])
def test_facts_are_checked_against_the_code_at_the_start_and_after_a_turn(home, project, memory, op):
    start_repository(project)
    memory.save("pool", "Connections come from src/db/pool.py.")
    commit(project, {"src/db/pool.py": None})
    marks = Path(marks_path(memory.store))
    assert not marks.exists()
    ask("child", home, (op, {"session": "s", "cwd": str(project), "answer": "Done.", "completed": True}))
    eventually(marks.exists, seconds=60)


def test_the_panel_opens_on_the_folders_project_or_on_none(home, tmp_path, memory):
    (inner := tmp_path / "商店 2" / "src").mkdir(parents=True)
    (inner.parent / ".git").mkdir()
    memory.at(inner).save("port", "The port is 8080.")
    gone = tmp_path / "gone"
    stray = ("request", opening(inner)[1] | {"target": "/memidx/nonsense"})
    replies, _ = ask("panel", home, opening(inner), opening(gone), opening(inner, "nothing"), stray)
    assert [reply["status"] for reply in replies] == [200, 200, 404, 404]
    assert "The port is 8080." in b64decode(replies[0]["body"]).decode()
    assert t("panel.no_project") in b64decode(replies[1]["body"]).decode()
    assert not gone.exists()


def test_the_panel_names_a_fault_in_the_settings(home, project):
    write(home / "memidx" / "config.toml", "capture = 3\n")
    (reply,), _ = ask("panel", home, opening(project))
    assert reply["status"] == 409
    assert "capture" in b64decode(reply["body"]).decode()
