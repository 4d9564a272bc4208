import subprocess
import sys
from functools import partial

import pytest

from memidx.agent.briefer import Briefer
from memidx.agent.tool_use import ToolUse
from tests.features.conversations.digests import write_digest
from tests.support import write

REFUSED = "! [rejected]  {0} -> {0} ({1})\nerror: failed to push some refs to 'example.com:shop.git'"
PUSH = f"""[user] Ship it
[command:failed] git commit -m "$(cat <<'EOF'
Fix
EOF
)" && git push
[command:error] {REFUSED.format("main", "fetch first")}
[command:ok] git status
[command:ok] git pull --rebase
[command:ok] git push"""


@pytest.fixture
def talk(home, project):
    return partial(write_digest, home, project)


def fail(memory, command="git push origin topic", output=None, session="session-now"):
    output = output or REFUSED.format("topic", "non-fast-forward")
    return Briefer(memory.context, session).used(ToolUse(command=command, output=output, failed=True))


def test_a_refused_push_gets_what_was_done_once_and_the_person_can_see_it(memory, talk, cli):
    talk("earlier", PUSH)
    Briefer(memory.context, "session-now").started("startup")
    text = fail(memory)
    assert "conversation earlier, line 4" in text and "git status" not in text
    assert "$ git pull --rebase\nthen this worked: $ git push\n" in text
    assert fail(memory) == ""
    assert "then this worked: git push" in cli("briefing", "--session", "session-now").stdout
    assert not any(Briefer(memory.context, "session-now").prompted("go on"))
    Briefer(memory.context, "session-now").started("compact")
    assert fail(memory) == text


@pytest.mark.parametrize(
    ("command", "error"),
    [
        ("go test ./...", "--- FAIL: TestLogin (0.01s)"),
        ("pytest", "FAILED tests/test_a.py::test_b - assert 1 == 2"),
        ("cargo build", "error[E0308]: mismatched types"),
        ("go build", "main.go:3:2: undefined: x"),
        ("npx tsc", "src/a.ts(3,1): error TS2304: Cannot find name 'x'."),
        ("git merge main", "CONFLICT (content): Merge conflict in a.go"),
    ],
)
def test_everyday_failures_bring_nothing(memory, talk, command, error):
    talk(
        "earlier",
        f"[command:failed] {command}\n[command:error] {error}\n[file:changed] a\n[command:ok] {command}",
    )
    assert fail(memory, command, error) == ""


def test_only_an_earlier_conversation_of_this_project_that_put_it_right_counts(memory, talk, home, tmp_path):
    write_digest(home, tmp_path / "blog", "theirs", PUSH)
    talk("session-now", PUSH)
    talk("gave-up", PUSH.removesuffix("[command:ok] git push"))
    assert fail(memory) == ""
    path = talk("gave-up", PUSH)
    assert fail(memory, "hg push") == "" and fail(memory)
    path.unlink()
    talk("session-now", "[user] nothing")
    assert fail(memory, session="session-next") == ""


def test_another_missing_module_is_another_failure(memory, talk):
    error = "ModuleNotFoundError: No module named '{}'".format
    steps = f"[command:failed] python a.py\n[command:error] {error('yaml')}\n[command:ok] pip install pyyaml"
    talk("earlier", f"{steps}\n[command:ok] python a.py")
    assert fail(memory, "python b.py", error("toml")) == ""
    assert "pip install pyyaml" in fail(memory, "python b.py", error("yaml"))


@pytest.mark.parametrize("server", ["127.0.0.1:5432", "db.example.com:5432"])
def test_a_server_is_not_taken_for_a_place_in_a_file(memory, talk, server):
    error = f"dial tcp {server}: connection refused"
    steps = f"[command:failed] make migrate\n[command:error] {error}\n[command:ok] docker compose up -d"
    talk("earlier", f"{steps}\n[command:ok] make migrate")
    assert "docker compose up" in fail(memory, "make seed", error)


def test_a_notice_is_masked_and_survives_a_broken_cache(memory, talk, home):
    talk("earlier", PUSH.replace("git pull", f"GH_TOKEN=ghp_{'a1B2' * 9} git pull"))
    text = fail(memory)
    assert "git pull" in text and "a1B2" not in text
    (cache,) = (home / "memidx" / "index" / "fixes").glob("*.json")
    write(cache, '{"earlier.md": 1}')
    assert fail(memory, session="session-next") == text


def test_a_notice_needs_neither_numpy_nor_an_index(memory, talk, project, home):
    talk("earlier", PUSH)
    code = f"""import sys, memidx
from memidx.features.conversations.failures import notice_once
assert notice_once(memidx.Memory().context, "now", "git push", {REFUSED.format("a", "b")!r}, True)
assert "numpy" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], cwd=project, check=True)
    assert not list((home / "memidx" / "index").glob("*.db"))


def test_not_found_counts_only_for_the_same_sort_of_request(memory, talk):
    error = "gh: Not Found (HTTP 404)"
    steps = f"[command:failed] gh api pulls/comments/1/replies -f body=x\n[command:error] {error}"
    talk("earlier", f"{steps}\n[command:ok] gh api pulls/7/comments/1/replies -f body=x")
    assert fail(memory, "gh api pulls/9/comments/2 --jq .body", error) == ""
    assert "pulls/7/comments" in fail(memory, "gh api pulls/comments/2/replies -f body=y", error)
