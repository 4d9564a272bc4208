"""The mean times of `find`, as bars on a logarithmic scale, in SVG."""

from collections.abc import Sequence
from html import escape
from math import ceil, floor, log10

_LEFT, _WIDTH, _ROW, _GAP = 170, 520, 22, 30


def bars(title: str, groups: dict[str, Sequence[tuple[str, float]]]) -> str:
    """Each group lists names and milliseconds; its first bar stands out."""
    values = [ms for group in groups.values() for _, ms in group]
    low, high = floor(log10(min(values))), ceil(log10(max(values)))

    def length(ms: float) -> float:
        return (log10(ms) - low) / (high - low) * _WIDTH

    parts, y = [f'<text x="12" y="24" font-weight="bold">{escape(title)}</text>'], 30
    for name, group in groups.items():
        y += _GAP
        parts.append(f'<text x="12" y="{y - 6}" font-weight="bold">{escape(name)}</text>')
        for place, (engine, ms) in enumerate(group):
            colour = "#9aa5a3" if place else "#0f766e"
            parts += [
                f'<text x="{_LEFT - 8}" y="{y + 13}" text-anchor="end">{escape(engine)}</text>',
                f'<rect x="{_LEFT}" y="{y}" width="{length(ms):.0f}" height="16" fill="{colour}"/>',
                f'<text x="{_LEFT + length(ms) + 6:.0f}" y="{y + 13}">{float(f"{ms:.3g}"):g} ms</text>',
            ]
            y += _ROW
    size = f'width="{_LEFT + _WIDTH + 70}" height="{y + 12}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([head, f'<rect {size} fill="#fff"/>', *parts, "</svg>\n"])
