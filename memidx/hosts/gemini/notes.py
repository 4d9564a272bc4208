"""The instruction files that Gemini CLI loads by itself."""

from memidx.hosts.own_memory import checkout_folders, existing, host_folder, with_imports


def instruction_files(project_root: str, cwd: str) -> list[str]:
    """Return the files that Gemini CLI loads when a conversation starts in `cwd`."""
    folders = checkout_folders(cwd)
    own = existing([host_folder("GEMINI_CLI_HOME", "~")], ".gemini/GEMINI.md")
    return with_imports(own + existing(folders, "GEMINI.md"), folders[0])
