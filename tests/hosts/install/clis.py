"""The real agent CLIs that `.ci/install-hosts` fetches, each set up to talk to a mock and nothing else."""

import json
import os
import shutil
import subprocess
from collections.abc import Callable
from typing import NamedTuple

from tests.hosts.anthropic_mock import Use
from tests.support import ROOT, write

MODULES = ROOT / ".hosts" / "node_modules"


class AgentCli(NamedTuple):
    program: str  # a pattern under node_modules
    arguments: list[str]  # before the prompt
    set_up: Callable  # writes the user's own settings, and returns the environment
    prefix: str  # of the names of memidx's tools
    write: Callable  # the model's call that makes a file
    resume: list[str]
    prompt_option: tuple[str, ...] = ()

    @property
    def path(self):
        return max(MODULES.glob(self.program), default=None)


def _claude_code(user, url):
    allowed = {"permissions": {"allow": ["mcp__memidx", "Write"], "defaultMode": "default"}}
    write(user / ".claude" / "settings.json", json.dumps(allowed, indent=2))
    return {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "none",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
    }


def _codex(user, url):
    config = f"""\
model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
mcp_optional_startup_grace_ms = 60000  # on a busy machine it would start without the tools
sandbox_mode = "workspace-write"
analytics.enabled = false
feedback.enabled = false
features = {{ plugins = false, apps = false }}

[model_providers.mock]  # on loopback
name = "mock"
base_url = "{url}/v1"
wire_api = "responses"
"""
    write(user / ".codex" / "config.toml", config)
    return {}


def _gemini(user, url):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "tools": {"useRipgrep": False},
        "model": {"name": "gemini-2.5-flash"},
    }
    write(user / ".gemini" / "settings.json", "// on loopback\n" + json.dumps(settings, indent=2))
    return {
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_API_KEY": "none",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_CLI_NO_RELAUNCH": "true",
    }


def _opencode(user, url):
    mock = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1"},
        "models": {"mock": {"limit": {"context": 200_000, "output": 1000}}},
    }
    settings = {
        "$schema": "https://opencode.ai/config.json",
        "model": "mock/mock",
        "provider": {"mock": mock},
    }
    settings |= {"enabled_providers": ["mock"], "share": "disabled", "snapshot": False}
    write(
        user / ".config" / "opencode" / "opencode.jsonc", "// on loopback\n" + json.dumps(settings, indent=2)
    )
    off = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    # It fetches a package for plugins' authors at start-up, which ours does not need.
    return {f"OPENCODE_DISABLE_{name}": "1" for name in off} | {"npm_config_offline": "true"}


def _copilot(user, url):
    # It unpacks itself, which takes seconds. The rest of its cache is not shared: it lists MCP tools.
    unpacked, cache = MODULES.parent / "copilot-unpacked", user / ".cache" / "copilot"
    unpacked.mkdir(exist_ok=True)
    cache.mkdir(parents=True)
    (cache / "pkg").symlink_to(unpacked)
    return {
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
        "COPILOT_MODEL": "mock",
    }


def _qwen(user, url):
    settings = {
        "security": {"auth": {"selectedType": "openai"}},
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
        "tools": {"useRipgrep": False},
        "memory": {"enableManagedAutoMemory": False},  # it would make requests of its own
    }
    write(user / ".qwen" / "settings.json", "// on loopback\n" + json.dumps(settings, indent=2))
    return {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": "none", "OPENAI_MODEL": "mock"}


CLIS = {
    "claude-code": AgentCli(
        "@anthropic-ai/claude-code-*/claude",
        ["-p"],
        _claude_code,
        "mcp__memidx__",
        lambda path: Use("Write", {"file_path": str(path), "content": "x"}),
        ["--continue"],
    ),
    "codex": AgentCli(
        ".bin/codex",
        ["exec"],
        _codex,
        "mcp__memidx.",
        lambda path: Use("apply_patch", f"*** Begin Patch\n*** Add File: {path.name}\n+x\n*** End Patch\n"),
        ["resume", "--last"],
    ),
    "gemini": AgentCli(
        ".bin/gemini",
        ["--approval-mode=auto_edit", "--allowed-tools=mcp_memidx_*,run_shell_command(ls)"],
        _gemini,
        "mcp_memidx_",
        lambda path: Use("write_file", {"file_path": str(path), "content": "x"}),
        ["--resume=latest"],
    ),
    "opencode": AgentCli(
        "opencode-*/bin/opencode",
        ["run"],
        _opencode,
        "memidx_",
        lambda path: Use("write", {"filePath": str(path), "content": "x"}),
        ["--continue"],
    ),
}

# These two start slowly, so one test takes each through everything in two runs.
SLOW_CLIS = {
    "copilot": AgentCli(
        "@github/copilot-*/copilot",
        ["--allow-tool=memidx", "--allow-tool=write", "--allow-tool=shell(ls)"],
        _copilot,
        "memidx-",
        lambda path: Use("create", {"path": str(path), "file_text": "x"}),
        ["--continue"],
        ("-p",),
    ),
    "qwen": AgentCli(
        ".bin/qwen",
        ["--approval-mode=auto-edit", "--allowed-tools=run_shell_command(ls)"],
        _qwen,
        "mcp__memidx__",
        lambda path: Use("write_file", {"file_path": str(path), "content": "x"}),
        ["--continue"],
        ("-p",),
    ),
}


class Agent:
    def __init__(self, cli, user, project, provider):
        self.cli, self.project, self.provider = cli, project, provider
        (user / "tmp").mkdir()
        folders = [os.path.dirname(shutil.which(name)) for name in ("node", "git", "sh")]
        self.env = cli.set_up(user, provider.url) | {
            "HOME": str(user),
            "TMPDIR": str(user / "tmp"),
            "PATH": os.pathsep.join(folders),
            "SHELL": "/bin/sh",
            "LANG": "C.UTF-8",
            "HTTPS_PROXY": provider.url,
            "NO_PROXY": "127.0.0.1",
        }

    def talk(self, prompt, *script, resume=False):
        """One run of the CLI, in which the model takes these steps."""
        self.provider.requests.clear()
        self.provider.script.extend(script)
        done = subprocess.run(
            [
                self.cli.path,
                *self.cli.arguments,
                *(self.cli.resume if resume else ()),
                *self.cli.prompt_option,
                prompt,
            ],
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=180,
        )
        assert done.returncode == 0 and not self.provider.script, done.stdout + done.stderr
        return done
