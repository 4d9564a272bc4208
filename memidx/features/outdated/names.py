"""The files and identifiers that a fact names, and the short codes that stand for them in its comment."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Literal, NamedTuple
from zlib import crc32

# Beside the codes, a fact's `found` may hold one of these.
NONE_FOUND = "-"
MAY_BE_MORE = "?"  # the other names could not be looked up, and are checked by the fact's date

_MOST_NAMES = 32
_LONGEST_NAME = 300
_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
_URL = r"://\S+"
_TOKEN = r"(?:[A-Za-z0-9_./@~-]|\\(?=\w)|(?<=/)\[\w+\])+"
_FILE_NAME = r"(?:\.[a-z][\w.-]+|[\w.@-]*\w\.[a-z][a-z0-9]{0,5})"
_IDENTIFIER = r"[A-Za-z_][A-Za-z0-9_]{2,}"
_NOT_PROSE = r"[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|_[A-Za-z0-9]"


class Name(NamedTuple):
    """An identifier (`word`), a path in a fact's text (`path`), or one of its `files` (`file`)."""

    kind: Literal["word", "path", "file"]
    text: str

    @property
    def code(self) -> str:
        """Return the three characters that tell this name from the fact's others."""
        return short_code(self.text, 3)

    def covers(self, path: str, project: str) -> bool:
        """Tell whether this path or glob names the file at `path`, or a folder that holds it.

        Both `path` and the folder `project` are from the repository's root. A path in a text may leave out
        its first folders.
        """
        if self.kind == "path":
            return f"/{self.text}/" in f"/{path}/"
        whole = project + self.text
        globs = (whole, whole.replace("**/", ""))
        return f"{path}/".startswith(f"{whole}/") or any(fnmatchcase(path, glob) for glob in globs)


def short_code(text: str, length: int) -> str:
    """Return a checksum of the text, in this many digits and small letters."""
    number = crc32(text.encode(errors="replace"))
    return "".join(_DIGITS[number // len(_DIGITS) ** place % len(_DIGITS)] for place in range(length))


@lru_cache(maxsize=4096)  # a process that stays, such as the panel, checks the same facts again and again
def names_in(content: str, files: tuple[str, ...]) -> tuple[Name, ...]:
    """Return a fact's files, and then whatever in its text has the shape of a path or an identifier.

    A plain word or a dotted name counts only as a call, or alone between backticks.
    """
    names = [Name("file", file.strip("/")) for file in files]
    text = re.sub(_URL, " ", content)
    for found in re.finditer(_TOKEN, text):
        if len(found[0]) <= _LONGEST_NAME:
            before, after = text[found.start() - 1 : found.start()], text[found.end() : found.end() + 2]
            is_quoted = before == "`" and after.startswith("`")
            names += _names_in_token(found[0].replace("\\", "/").rstrip(".-"), is_quoted, after == "()")
    first_with_text: dict[str, Name] = {}
    for name in names:
        first_with_text.setdefault(name.text, name)
    return tuple(name for name in first_with_text.values() if name.text)[:_MOST_NAMES]


def _names_in_token(token: str, is_quoted: bool, is_called: bool) -> list[Name]:
    if token.startswith(("/", "~")):  # it is outside the repository
        return []
    path = re.sub(r"^(?:\.\.?/|@)+", "", token)
    last = path.rpartition("/")[2]
    is_file = not is_called and len(last) > len("e.g") and re.fullmatch(_FILE_NAME, last)
    if is_file and path == last and re.match("[A-Z][a-z]", path):  # `Cache.get` or `Cache.java`
        return [Name("path", path), *_identifiers(path.rpartition(".")[0], is_quoted)]
    if is_file or path.endswith("/"):
        return [Name("path", path.rstrip("/"))]
    if "/" in path:
        return [Name("path", path), *_identifiers(path, is_code=False)]
    return _identifiers(path, is_code=(is_quoted or is_called) and "-" not in path)


def _identifiers(token: str, is_code: bool) -> list[Name]:
    """Return the token's words: all of them if it is marked as code, and else those unlike prose."""
    words = re.findall(rf"\b{_IDENTIFIER}", token)
    return [Name("word", word) for word in words if is_code or re.search(_NOT_PROSE, word)]
