"""The YAML at the top of a note: read leniently, and edited a key at a time so that the rest stays."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from memidx.core.markdown import front_matter_end, split_lines
from memidx.core.text import without_bom

_MOST_CHARS = 100_000
_WORDS = r"\w[\w ./-]*+"
# Lines as memidx writes them. A folder of pages is read a hundred times faster without the YAML parser.
_PLAIN_LINE = rf"([a-z]+): (?:({_WORDS})|\[((?:{_WORDS}(?>(?:, {_WORDS})*))?)\])\s*"
_DAY = r"(?<![0-9])[12][0-9]{3}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01])(?![0-9])"
_KEY = r"""["']?([\w-]+)["']?[ \t]*:(?:\s|$)"""
_NOT_TEXT = r"(?i)true|false|null|yes|no|on|off|[\d_.eE-]+|0[xo]\w+"


def split(text: str) -> tuple[list[str], list[str]]:
    """Return the lines of the front matter, with its two rules, and of the body. All end in LF; no BOM."""
    lines = [line.rstrip("\r\n") + "\n" for line in split_lines(without_bom(text))]
    end = front_matter_end(lines)
    return lines[:end], lines[end:]


def parse(front: Sequence[str]) -> dict[str, Any] | None:
    """Return the values, strings at every depth, by lower-case key; or None if the YAML is broken."""
    lines = front[1:-1]
    plain = [found for line in lines if (found := re.fullmatch(_PLAIN_LINE, line))]
    if len(plain) == len(lines):
        return {found[1]: found[2] or found[3].split(", ") for found in plain}
    # Slow to import, and most pages do not need it.
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    if len(source := "".join(lines)) > _MOST_CHARS:
        return None
    try:
        values = YAML(typ="base").load(source)
    except (YAMLError, RecursionError, TypeError, ValueError):
        return None
    return {str(key).lower(): value for key, value in values.items()} if isinstance(values, dict) else None


def texts_of(value: Any) -> list[str]:
    """Return a list's strings, or a lone one, each on one line. The older plugin's `-` counts as none."""
    strings = (x for x in (value if isinstance(value, list) else [value]) if isinstance(x, str))
    lines = (" ".join(x.encode(errors="replace").decode().split()) for x in strings)
    return [line for line in lines if line not in ("", "-")]


def text_of(value: Any) -> str | None:
    """Return the first string of a parsed value, or None."""
    return next(iter(texts_of(value)), None)


def day_in(text: str | None) -> str | None:
    """Return the first `YYYY-MM-DD` in a text, or None."""
    found = re.search(_DAY, text or "")
    return found and found[0]


def with_values(front: Sequence[str], values: Mapping[str, str | Sequence[str]]) -> list[str]:
    """Return the front matter with these keys set. Other keys and comment lines stay as they were typed."""
    opening, *inner, closing = front or ["---\n"] * 2
    wanted = dict(values)
    lines, replacing = [opening], False
    for line in inner:
        if line[0] not in " \t-]#\n":
            key = found[1].lower() if (found := re.match(_KEY, line)) else ""
            if replacing := key in wanted:
                lines.append(_format_line(key, wanted.pop(key)))
        if not replacing or line[0] in "#\n":
            lines.append(line)
    return [*lines, *(_format_line(key, value) for key, value in wanted.items()), closing]


def _format_line(key: str, value: str | Sequence[str]) -> str:
    written = (
        _format_scalar(value) if isinstance(value, str) else f"[{', '.join(map(_format_scalar, value))}]"
    )
    return f"{key}: {written}\n"


def _format_scalar(text: str) -> str:
    """Return the text as YAML, quoted unless every reader takes it as it is."""
    if day_in(text) == text or (re.fullmatch(_WORDS, text) and not re.fullmatch(_NOT_TEXT, text)):
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in quoted)
