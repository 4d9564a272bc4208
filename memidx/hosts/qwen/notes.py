"""The instruction files that Qwen Code loads by itself."""

from memidx.hosts.own_memory import checkout_folders, existing, host_folder


def instruction_files(project_root: str, cwd: str) -> list[str]:
    """Return the files that Qwen Code loads when a conversation starts in `cwd`."""
    own = existing([host_folder("QWEN_HOME", "~/.qwen")], "QWEN.md")
    return own + existing(checkout_folders(cwd), "QWEN.md", "AGENTS.md")
