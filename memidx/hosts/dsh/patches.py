"""Reading and editing DSH's `cordis.patch.yml`. A bad one stops the host from booting.

Edits splice whole lines, so that the person's comments, quoting and `!!js` tags stay as they are.
"""

import io
import re
from collections.abc import Iterable, Iterator
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from memidx.texts import t

ROW_ID = "memidx"
PACKAGE = "memidx-dsh"
_OUR_ROW = ("- insert:", f"    - id: {ROW_ID}", f"      name: {PACKAGE}")
_TURNED_OFF = "# replaced by memidx"


def entries(text: str) -> list[Any]:
    """The file's list, as values. Raises ValueError."""
    try:
        loaded = YAML().load(text)
    except (YAMLError, RecursionError) as error:
        raise ValueError(" ".join(str(error).split())) from error
    if loaded is not None and not isinstance(loaded, list):
        raise ValueError(t("dsh.not_a_list"))
    return loaded or []


def rows(patch: Iterable[Any]) -> Iterator[dict[str, Any]]:
    """Inserted rows and the later changes to rows, in the order in which the host applies them."""
    for entry in patch:
        inserted = entry.get("insert") if isinstance(entry, dict) else None
        for row in inserted if isinstance(inserted, list) else [entry]:
            if isinstance(row, dict) and isinstance(row.get("id"), str):
                yield row


def has_our_row(text: str) -> bool:
    return any(row["id"] == ROW_ID and "name" in row for row in rows(entries(text)))


def add(text: str, turn_off: Iterable[str] = ()) -> str:
    """With memidx's row, and the rows with these ids disabled. Raises ValueError."""
    new = [f"- {{id: {_quoted(row_id)}, disabled: true}}  {_TURNED_OFF}" for row_id in turn_off]
    count = len(entries(text)) + len(new)
    if not has_our_row(text):
        new, count = [*new, *_OUR_ROW], count + 1
    if not new:
        return text
    text, indent = _in_block_style(text), ""
    if root := _root(text):
        if root.value:
            indent = " " * root.start_mark.column
        else:  # the host's own empty file, `[]`, after which no row may follow
            start, end = root.start_mark.index, root.end_mark.index
            text = text[:start] + re.sub(r"\A\r?\n", "", text[end:])
    newline = _newline(text)
    if text.lstrip("\ufeff") and not text.endswith("\n"):
        text += newline
    return _checked(text + "".join(indent + line + newline for line in new), count)


def remove(text: str) -> str:
    """Without what `add` added. Raises ValueError."""
    if not has_our_row(text) and _TURNED_OFF not in text:
        return text
    text = _in_block_style(text)
    root, lines = _root(text), io.StringIO(text, newline="").readlines()
    kept, doomed = 0, []
    for entry in root.value if root else ():
        inserted = _child(entry, "insert")
        siblings = inserted.value if inserted and isinstance(inserted.value, list) else []
        ours = [row for row in siblings if (row_id := _child(row, "id")) and row_id.value == ROW_ID]
        if (ours and ours == siblings) or _TURNED_OFF in lines[entry.start_mark.line]:
            doomed.append(entry)
        else:
            kept, doomed = kept + 1, doomed + ours
    for node in reversed(doomed):
        del lines[node.start_mark.line : _last_line(node) + 1]
    # A file of comments alone is fatal to the host.
    return _checked("".join(lines) + f"[]{_newline(text)}" * (not kept), kept)


def _root(text: str) -> Node | None:
    root: Node | None = YAML().compose(text)
    return None if isinstance(root, ScalarNode) else root


def _child(node: Node, key: str) -> Node | None:
    pairs = node.value if isinstance(node, MappingNode) else ()
    return next((value for name, value in pairs if name.value == key), None)


def _last_line(node: Node) -> int:
    """A block's own end mark lies past the comments that follow it, which are not ours."""
    if isinstance(node, ScalarNode) or getattr(node, "flow_style", False):
        return int(node.end_mark.line - (node.end_mark.column == 0))
    return _last_line(node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1])


def _in_block_style(text: str) -> str:
    """A list written as JSON has no lines to splice."""
    patch = entries(text)
    if not (patch and patch.fa.flow_style()):  # type: ignore[attr-defined]
        return text
    patch.fa.set_block_style()  # type: ignore[attr-defined]
    output = io.StringIO()
    YAML().dump(patch, output)
    return output.getvalue()


def _checked(text: str, count: int) -> str:
    try:
        if len(entries(text)) == count:
            return text
    except ValueError:
        pass
    raise ValueError(t("dsh.odd_layout"))


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _quoted(text: str) -> str:
    return "'{}'".format(text.replace("'", "''"))
