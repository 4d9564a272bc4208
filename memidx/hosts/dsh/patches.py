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

from memidx.hosts.install.installer import line_end, with_last_line_ended
from memidx.texts import t

PATCH_FILE = "cordis.patch.yml"
ROW_ID = "memidx"
PACKAGE = "memidx-dsh"
_OUR_ROW = ("- insert:", f"    - id: {ROW_ID}", f"      name: {PACKAGE}")
_TURNED_OFF = "# replaced by memidx"


def entries(text: str) -> list[Any]:
    """Return the file's list as plain values. Raises ValueError."""
    try:
        loaded = YAML().load(text)
    except (YAMLError, RecursionError) as error:
        raise ValueError(" ".join(str(error).split())) from error
    if loaded is not None and not isinstance(loaded, list):
        raise ValueError(t("dsh.not_a_list"))
    return loaded or []


def rows(patch: Iterable[Any]) -> Iterator[dict[str, Any]]:
    """Yield the inserted rows and the later changes to rows, in the order in which the host applies them."""
    for entry in patch:
        inserted = entry.get("insert") if isinstance(entry, dict) else None
        for row in inserted if isinstance(inserted, list) else [entry]:
            if isinstance(row, dict) and isinstance(row.get("id"), str):
                yield row


def has_our_row(text: str) -> bool:
    """Tell whether the file inserts the row that loads memidx. Raises ValueError."""
    return any(row["id"] == ROW_ID and "name" in row for row in rows(entries(text)))


def add(text: str, turn_off: Iterable[str] = ()) -> str:
    """Return the text with memidx's row, and with the rows of these ids disabled. Raises ValueError."""
    new = [f"- {{id: {_quoted(row_id)}, disabled: true}}  {_TURNED_OFF}" for row_id in turn_off]
    count = len(entries(text)) + len(new)
    if not has_our_row(text):
        new, count = [*new, *_OUR_ROW], count + 1
    if not new:
        return text
    text, indent = _in_block_style(text), ""
    if root := _root_node(text):
        if root.value:
            indent = " " * root.start_mark.column
        else:  # the host's own empty file, `[]`, after which no row may follow
            start, end = root.start_mark.index, root.end_mark.index
            text = text[:start] + re.sub(r"\A\r?\n", "", text[end:])
    newline = line_end(text)
    text = with_last_line_ended(text, newline)
    return _require_entry_count(text + "".join(indent + line + newline for line in new), count)


def remove(text: str) -> str:
    """Return the text without what `add` added. Raises ValueError."""
    if not has_our_row(text) and _TURNED_OFF not in text:
        return text
    text = _in_block_style(text)
    root, lines = _root_node(text), io.StringIO(text, newline="").readlines()
    entries = root.value if root else []
    kept, to_remove = 0, []
    for entry in entries:
        inserted = _value_node(entry, "insert")
        siblings = inserted.value if inserted and isinstance(inserted.value, list) else []
        ours = [row for row in siblings if (row_id := _value_node(row, "id")) and row_id.value == ROW_ID]
        if (ours and ours == siblings) or _TURNED_OFF in lines[entry.start_mark.line]:
            to_remove.append(entry)
        else:
            kept, to_remove = kept + 1, to_remove + ours
    for node in reversed(to_remove):
        del lines[node.start_mark.line : _last_line(node) + 1]
    if not kept:  # a file of comments alone is fatal to the host
        lines = [with_last_line_ended("".join(lines), line_end(text)), "[]" + line_end(text)]
    return _require_entry_count("".join(lines), kept)


def _root_node(text: str) -> Node | None:
    """Return the YAML node of the file's list, or None if the file is empty."""
    root: Node | None = YAML().compose(text)
    return None if isinstance(root, ScalarNode) else root


def _value_node(node: Node, key: str) -> Node | None:
    """Return the node under this key of a mapping, or None."""
    pairs = node.value if isinstance(node, MappingNode) else ()
    return next((value for name, value in pairs if name.value == key), None)


def _last_line(node: Node) -> int:
    """Return the number of the node's last line. A block's own end mark lies past the comments after it."""
    if isinstance(node, ScalarNode) or getattr(node, "flow_style", False):
        line = int(node.end_mark.line)
        return line - 1 if node.end_mark.column == 0 else line
    last = node.value[-1]
    if isinstance(node, MappingNode):
        _key, last = last
    return _last_line(last)


def _in_block_style(text: str) -> str:
    """Return the text with its list as a block, since one written as JSON has no lines to splice."""
    patch = entries(text)
    if not (patch and patch.fa.flow_style()):  # type: ignore[attr-defined]
        return text
    patch.fa.set_block_style()  # type: ignore[attr-defined]
    output = io.StringIO()
    YAML().dump(patch, output)
    return output.getvalue()


def _require_entry_count(text: str, count: int) -> str:
    """Return the edited text if it parses to this many entries. Raises ValueError otherwise."""
    try:
        if len(entries(text)) == count:
            return text
    except ValueError:
        pass
    raise ValueError(t("dsh.odd_layout"))


def _quoted(text: str) -> str:
    return "'{}'".format(text.replace("'", "''"))
