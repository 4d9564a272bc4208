"""Bounds the work on a huge text that is little else than the words that rules look at."""

from memidx.core.secrets.scanning import Span

_BLOCK_CHARS = 4096
_MOST_TRIGGERS_IN_BLOCK = 32
_SPARE_TRIGGERS = 3000


def find_crowded(text: str, triggers: list[str]) -> list[Span]:
    """Return the stretches that would take too long to read, and are therefore taken for secrets.

    A text may spend its spare triggers in crowded blocks, so only a very long one has any such stretch.
    """
    if len(text) <= 4 * _BLOCK_CHARS:
        return []
    stretches: list[Span] = []
    spare = _SPARE_TRIGGERS
    for start in range(0, len(text), _BLOCK_CHARS):
        block = text[start : start + _BLOCK_CHARS].lower()
        excess = sum(map(block.count, triggers)) - _MOST_TRIGGERS_IN_BLOCK
        if excess <= spare:
            spare -= max(excess, 0)
            continue
        # The rest of the line goes too, since it may hold the value of the block's last label.
        end = min(start + _BLOCK_CHARS, len(text))
        overhang = text[end : end + _BLOCK_CHARS].partition("\n")[0]
        if stretches and start <= stretches[-1][1]:
            start = stretches.pop()[0]
        stretches.append((start, end + len(overhang)))
    return stretches


def blanked(text: str, spans: list[Span]) -> str:
    """Return the text with the spans, which are in order and apart, filled so that no rule reads them."""
    parts = []
    done = 0
    for start, end in spans:
        parts += [text[done:start], "\0" * (end - start)]
        done = end
    return "".join([*parts, text[done:]])
