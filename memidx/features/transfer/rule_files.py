"""The front matter of a rule file, as Cursor, Claude Code, Copilot, Windsurf and Kiro write it."""

import re
from collections.abc import Sequence

from memidx.core.pages import front_matter

_GLOB_KEYS = r"(?i)(?:globs?|paths|applyTo|fileMatchPattern)[ \t]*:"
_ALWAYS = r"""(?im)^(?:alwaysApply|trigger|inclusion)[ \t]*:[ \t]*["']?(?:true|always)"""
_COMMA_OUTSIDE_BRACES = r",(?![^{}]{0,200}\})"
_EVERY_FILE = {"*", "**", "**/*"}
_MOST_GLOBS = 100


def globs_in(front: Sequence[str]) -> tuple[str, ...]:
    """Return the globs of the files that the rules are for; none if they are for all.

    The lines are read as text, since Cursor's own `globs: *.ts,*.tsx` is not valid YAML.
    """
    if re.search(_ALWAYS, "".join(front)):
        return ()
    globs = []
    in_list = False
    for line in front[1:-1]:
        if key := re.match(_GLOB_KEYS, line):
            line, in_list = line[key.end() :], True
        elif line[0] not in " \t-]#\n":
            in_list = False
        if in_list:
            value = re.sub(r"(?:^|\s)#.*", "", line).strip().removeprefix("- ")
            if value.startswith("["):
                value = value[1:].removesuffix("]")
            for item in re.split(_COMMA_OUTSIDE_BRACES, value):
                globs += _without_braces(item.strip(" \t\"'").removeprefix("./"))
    kept = tuple(dict.fromkeys(glob for glob in globs if glob not in ("", "]", "null") and glob[0] != "!"))
    return () if _EVERY_FILE.intersection(kept) else kept


def front_with_globs(globs: Sequence[str]) -> str:
    """Return the front matter by which a page of a rule file keeps its globs."""
    return "".join(front_matter.with_values([], {"paths": globs})) if globs else ""


def _without_braces(glob: str) -> list[str]:
    """Return `*.ts` and `*.tsx` for `*.{ts,tsx}`; the glob as it is, if that would make too many."""
    globs = [""]
    for at, part in enumerate(re.split(r"\{([^{}]*,[^{}]*)\}", glob)):
        choices = [choice.strip() for choice in part.split(",")] if at % 2 else [part]
        if len(globs) * len(choices) > _MOST_GLOBS:
            return [glob]
        globs = [start + choice for start in globs for choice in choices]
    return globs
