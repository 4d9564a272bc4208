"""The instruction files that Copilot CLI loads by itself."""

from memidx.hosts.own_memory import checkout_folders, existing, host_folder


def instruction_files(project_root: str, cwd: str) -> list[str]:
    """Return the files that Copilot CLI loads when a conversation starts in `cwd`."""
    own = existing([host_folder("COPILOT_HOME", "~/.copilot")], "copilot-instructions.md")
    folders = checkout_folders(cwd)
    ends = dict.fromkeys((folders[0], folders[-1]))
    return own + existing(ends, "AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md")
