"""The instruction files that VS Code loads by itself."""

from memidx.hosts.own_memory import existing


def instruction_files(project_root: str, cwd: str) -> list[str]:
    """Return the files that VS Code gives to every conversation in the workspace `cwd`."""
    return existing([cwd], "AGENTS.md", ".github/copilot-instructions.md")
