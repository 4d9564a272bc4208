"""Draws bars and tables for a terminal."""

from collections.abc import Sequence

from memidx.cli.output import short_path, style
from memidx.texts import t

_EIGHTHS = " ▏▎▍▌▋▊▉"
_WIDEST_PADDING = 60  # one long cell does not widen its whole column


def bar(share: float, width: int, colour: str, track: str = " ") -> str:
    """Draw a bar `width` cells wide, with `share` (0 to 1) of it filled. Any share above 0 is visible."""
    eighths = round(min(share, 1) * width * 8)
    if share > 0:
        eighths = max(eighths, 1)
    whole, part = divmod(eighths, 8)
    filled = "█" * whole + _EIGHTHS[part].strip()
    return style(filled, fg=colour) + style(track * (width - len(filled)), dim=True)


def on_one_line(text: str) -> str:
    """Collapse all white space, so that stored text cannot pass for a row of its own."""
    return " ".join(text.split())


def project_label(root: str | None) -> str:
    """Return a project's short path, or for None the name of the user's memory."""
    return short_path(root) if root else t("audit.user_memory")


def table(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Draw rows under their column names. Numbers are aligned right, and no cell is cut."""
    from rich.cells import cell_len  # slow to import, and only `audit sql` draws a table

    lines = [["" if cell is None else on_one_line(str(cell)) for cell in row] for row in (columns, *rows)]
    widths = [min(_WIDEST_PADDING, max(map(cell_len, column))) for column in zip(*lines, strict=True)]
    numeric = [not any(isinstance(row[at], str) for row in rows) for at in range(len(columns))]

    def aligned(cells: list[str]) -> str:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(cells, widths, strict=True))
        padded = zip(cells, gaps, numeric, strict=True)
        return "  ".join(gap + cell if right else cell + gap for cell, gap, right in padded).rstrip()

    header, *body = map(aligned, lines)
    return "\n".join([style(header, bold=True), *body])
