"""The instruction files that Codex loads by itself."""

import os

from memidx.hosts.own_memory import checkout_folders, existing, host_folder

_MOST_BYTES = 32 * 1024  # of all the files together; Codex cuts off the rest


def instruction_files(project_root: str, cwd: str) -> list[str]:
    """Return the files that Codex loads whole when a conversation starts in `cwd`."""
    paths, size = [], 0
    for folder in (host_folder("CODEX_HOME", "~/.codex"), *checkout_folders(cwd)):
        for path in existing([folder], "AGENTS.override.md", "AGENTS.md")[:1]:
            size += os.path.getsize(path)
            if size <= _MOST_BYTES:
                paths.append(path)
    return paths
