"""The patches with which Codex, Copilot and OpenCode edit files."""

import re

_PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*\S)"


def patched_files(patch: str) -> list[str]:
    """Return the paths that an `apply_patch` call names, both the old and the new one of a moved file."""
    return [path.strip() for path in re.findall(_PATCHED_FILE, patch)]
