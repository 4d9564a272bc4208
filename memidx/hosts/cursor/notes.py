"""The instruction files that Cursor loads by itself."""

import os
import re

from memidx.hosts.own_memory import files_under, front_matter_of


def instruction_files(project_root: str, cwd: str) -> list[str]:
    """Return the rule files that Cursor gives to every conversation in the workspace `cwd`."""
    rules = files_under(os.path.join(cwd, ".cursor", "rules"), ".mdc")
    return [path for path in rules if re.search(r"(?m)^alwaysApply:\s*true", front_matter_of(path))]
