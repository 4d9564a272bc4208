"""CSV that a spreadsheet opens as data: no cell becomes a formula."""

import csv
import io
from collections.abc import Iterable
from unicodedata import normalize


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """Return the rows as CSV with CRLF line ends. None is an empty cell, and numbers stay numbers."""
    text = io.StringIO(newline="")
    # Where the list separator is `;`, an unquoted cell would be split there, and its rest could be a formula.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_as_data, row) for row in rows)
    return text.getvalue()


def _as_data(cell: object) -> object:
    """Put an apostrophe before a text that a spreadsheet would run as a formula."""
    if isinstance(cell, str) and (
        cell.startswith(("\t", "\r", "\n")) or normalize("NFKC", cell.lstrip()[:1]) in ("=", "+", "-", "@")
    ):
        return f"'{cell}"
    return cell
