"""The instruction files that DSH loads by itself."""

import os

from memidx.hosts.own_memory import checkout_folders, existing

_NAMES = ("AGENTS.md", "CLAUDE.md", "AGENTS.local.md", "CLAUDE.local.md")
_MOST_BYTES = 32 * 1024  # half of what DSH allows for all instructions, which include the user's own


def instruction_files(project_root: str, cwd: str) -> list[str]:
    """Return the project's files that DSH loads whole in `cwd`; none if it may have to cut some."""
    paths = existing(checkout_folders(cwd), *_NAMES)
    return paths if sum(map(os.path.getsize, paths)) <= _MOST_BYTES else []
