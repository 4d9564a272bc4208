"""The instruction files that OpenCode loads by itself."""

import os

from memidx.hosts.own_memory import checkout_folders, existing, host_folder


def instruction_files(project_root: str, cwd: str) -> list[str]:
    """Return the files that OpenCode loads when a conversation starts in `cwd`."""
    own = existing([host_folder("XDG_CONFIG_HOME", "~/.config")], "opencode/AGENTS.md")
    folders = checkout_folders(cwd)
    return (own or existing([os.path.expanduser("~")], ".claude/CLAUDE.md")) + (
        existing(folders, "AGENTS.md") or existing(folders, "CLAUDE.md")
    )
