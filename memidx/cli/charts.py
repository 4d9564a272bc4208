"""Bars and tables for a terminal."""

from collections.abc import Sequence

from memidx.cli.output import style
from memidx.texts import t

_EIGHTHS = " ▏▎▍▌▋▊▉"
_WIDEST_PADDING = 60  # one long cell does not widen its whole column


def bar(share: float, width: int, colour: str, track: str = " ") -> str:
    """`share` of `width` cells. Anything above nothing shows."""
    whole, part = divmod(max(share > 0, round(min(share, 1) * width * 8)), 8)
    filled = "█" * whole + _EIGHTHS[part].strip()
    return style(filled, fg=colour) + style(track * (width - len(filled)), dim=True)


def on_one_line(text: str) -> str:
    """Stored text cannot then pass for a row of its own."""
    return " ".join(text.split())


def project_name(root: str | None) -> str:
    from memidx.cli.entries import short_path

    return short_path(root) if root else t("audit.user_memory")


def table(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Numbers stand to the right, and no cell is cut."""
    from rich.cells import cell_len

    lines = [["" if cell is None else on_one_line(str(cell)) for cell in row] for row in (columns, *rows)]
    widths = [min(_WIDEST_PADDING, max(map(cell_len, column))) for column in zip(*lines, strict=True)]
    numeric = [not any(isinstance(row[at], str) for row in rows) for at in range(len(columns))]

    def aligned(cells: list[str]) -> str:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(cells, widths, strict=True))
        padded = zip(cells, gaps, numeric, strict=True)
        return "  ".join(gap + cell if right else cell + gap for cell, gap, right in padded).rstrip()

    return "\n".join([style(aligned(lines[0]), bold=True), *map(aligned, lines[1:])])
