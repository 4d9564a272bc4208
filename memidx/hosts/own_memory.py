"""What hosts' `notes` modules share in finding the files that their host loads by itself."""

import os
import re
from collections.abc import Iterable

from memidx.core.html_comments import split_comments
from memidx.core.markdown import fenced_lines
from memidx.store.discovery import git_top_level
from memidx.store.instruction_files import instruction_text

_IMPORT = r"(?<!\S)@([\w~./-]+\.md)\b"
_MOST_HOPS = 4


def host_folder(variable: str, default: str) -> str:
    """Return the folder that an environment variable names, or else the default, which may start with `~`."""
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))


def folders_down_to(cwd: str, top: str | None = None) -> list[str]:
    """Return the folders from `top`, or from the file system's root, down to `cwd`."""
    folders = [os.path.realpath(cwd)]
    while folders[-1] not in (top, os.path.dirname(folders[-1])):
        folders.append(os.path.dirname(folders[-1]))
    return folders[::-1]


def checkout_folders(cwd: str) -> list[str]:
    """Return the folders from the root of the git checkout down to `cwd`; outside git, only `cwd`."""
    return folders_down_to(cwd, git_top_level(cwd) or os.path.realpath(cwd))


def existing(folders: Iterable[str], *names: str) -> list[str]:
    """Return the paths of those of the named files that each folder has."""
    paths = (os.path.normpath(os.path.join(folder, name)) for folder in folders for name in names)
    return [path for path in paths if os.path.isfile(path)]


def with_imports(paths: Iterable[str], inside: str) -> list[str]:
    """Add the Markdown files that these bring in with `@path`.

    Only those under the folder `inside` or beside the importing file count: a host may refuse the others.
    """
    found = dict.fromkeys(paths)
    newest = list(found)
    for _ in range(_MOST_HOPS):
        newest = list(
            dict.fromkeys(x for path in newest for x in _imports_of(path, inside) if x not in found)
        )
        found |= dict.fromkeys(newest)
    return list(found)


def front_matter_of(path: str) -> str:
    """Return the front matter of a rule file as text; empty if it has none."""
    found = re.match(r"(?s)---\s*?\n(.*?)\n---", instruction_text(path))
    return found[1] if found else ""


def files_under(folder: str, ending: str) -> list[str]:
    """Return the files with this ending in a folder and its subfolders."""
    return sorted(
        os.path.join(at, x) for at, _, names in os.walk(folder) for x in names if x.endswith(ending)
    )


def _imports_of(path: str, inside: str) -> list[str]:
    text, folder = instruction_text(path), os.path.dirname(path)
    if "@" not in text:
        return []
    lines, _ = split_comments([f"{line}\n" for line in text.splitlines()])
    code = fenced_lines(lines)
    prose = "".join(re.sub(r"`[^`]*`", "", line) for at, line in enumerate(lines) if at not in code)
    allowed = (os.path.join(inside, ""), os.path.join(folder, ""))
    imported = existing([folder], *map(os.path.expanduser, re.findall(_IMPORT, prose)))
    return [x for x in imported if x.startswith(allowed)]
