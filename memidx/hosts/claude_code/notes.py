"""What Claude Code remembers by itself: its instruction files, and its auto memory."""

import os
import re
from fnmatch import fnmatch

from memidx.hosts.own_memory import existing, files_under, folders_down_to, front_matter_of, with_imports
from memidx.store.home import Home
from memidx.store.host_notes import CLAUDE_CODE, host_setting, note_paths
from memidx.texts import t


def instruction_files(project_root: str, cwd: str) -> list[str]:
    """Return the files that Claude Code loads whole when a conversation starts in `cwd`."""
    folders, own = folders_down_to(cwd), CLAUDE_CODE.user_folder
    paths = existing([own], "CLAUDE.md") + existing(folders, "CLAUDE.md", "CLAUDE.local.md")
    paths += existing(folders[-1:], ".claude/CLAUDE.md")
    for folder in (own, os.path.join(folders[-1], CLAUDE_CODE.folder)):
        rules = files_under(os.path.join(folder, "rules"), ".md")
        # A rule with `paths` comes only with a file that matches.
        paths += [path for path in rules if not re.search(r"(?m)^paths:", front_matter_of(path))]
    excluded = host_setting(CLAUDE_CODE, project_root, "claudeMdExcludes")
    globs = map(str, excluded) if isinstance(excluded, list) else ()
    for glob in globs:
        paths = [path for path in paths if not fnmatch(path, glob)]
    return with_imports(paths, folders[-1])


def overlap(home: Home, project_root: str) -> str | None:
    """Return what `doctor` says of the auto memory beside memidx, or None if it has no notes here."""
    paths = note_paths(home, CLAUDE_CODE, project_root)
    if not paths:
        return None
    is_off = host_setting(CLAUDE_CODE, project_root, "autoMemoryEnabled") is False
    found = t("notes.overlap", host=CLAUDE_CODE.name, count=len(paths), folder=os.path.dirname(paths[0]))
    return found if is_off else f"{found} {t('notes.still_on', setting='autoMemoryEnabled')}"
