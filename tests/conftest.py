import compileall
import os

import pytest
from hypothesis import HealthCheck, settings

from memidx import Memory, texts
from tests.support import ROOT, Cli

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("deep", settings.get_profile("quick"), derandomize=False, max_examples=3000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

_AGENT_VARIABLES = (
    "MEMIDX_",
    "DSH_",
    "CLAUDE",
    "ANTHROPIC",
    "CODEX",
    "GEMINI",
    "CURSOR",
    "COPILOT",
    "QWEN",
    "APPDATA",
    "XDG_",
    "GIT_",
)


def pytest_configure(config):
    """Where Python is told to write no bytecode, every process of a test would compile memidx anew."""
    if not hasattr(config, "workerinput"):
        compileall.compile_dir(ROOT / "memidx", quiet=1)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """memidx's home, inside a throw-away user folder. No test can see the real one."""
    for name in list(os.environ):
        if name.startswith(_AGENT_VARIABLES) and not name.startswith("MEMIDX_TEST_"):
            monkeypatch.delenv(name)
    user = tmp_path / "user"
    user.mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(user))
    monkeypatch.setenv("MEMIDX_HOME", str(user / ".dsh"))
    monkeypatch.setenv("MEMIDX_LANG", "en")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    texts.configure(None)
    return user / ".dsh"


@pytest.fixture
def project(tmp_path):
    root = tmp_path / "shop"
    root.mkdir()
    return root


@pytest.fixture
def memory_file(project):
    return project / ".dsh-memory" / "MEMORY.md"


@pytest.fixture
def memory(project):
    with Memory(project) as opened:
        yield opened


@pytest.fixture
def cli(project):
    return Cli(project)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Where browsers, hosts and models are installed on purpose, skipping their tests is a failure."""
    report = yield
    needs_more = any(item.get_closest_marker(name) for name in ("browser", "host", "model"))
    if report.skipped and needs_more and os.environ.get("MEMIDX_TEST_EVERYTHING"):
        report.outcome = "failed"
    return report
