"""What the targets share."""

import json
import tempfile
import warnings
from contextlib import contextmanager, suppress
from copy import deepcopy
from pathlib import Path

from memidx import Memory

ODD_VALUES = (
    *(None, True, False, 0, -1, 1.5, 1e18, 1e999, [], {}, ["a"], [[]], [{}], {"a": 1}),
    *("", " ", "a", "\0", "\ud800", "../a", "a\nb", "-->", "\n## 2026-10-01T08:30:00.000Z\n[user] a"),
    *("0001-01-01T00:00:00+10:00", "9999-12-31T23:59:59.999Z", "<system-reminder>", "a" * 300),
)


def parts(text, count):
    return (text.split("\0", count - 1) + [""] * count)[:count]


@contextmanager
def throw_away_memory():
    with tempfile.TemporaryDirectory() as root, warnings.catch_warnings(action="ignore"):
        Path(root, "project", ".dsh-memory").mkdir(parents=True)
        with Memory(Path(root, "project"), Path(root, "home")) as opened:
            yield opened, Path(root, "project", ".dsh-memory")


def places_in(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places_in(value[key])


def with_values_swapped(lines, swaps):
    """Let each two characters of `swaps` choose a value in the JSON lines, and an odd one to put there.

    Changing bytes alone seldom gives a value of another type in a line that still parses.
    """
    with suppress(ValueError, RecursionError):
        values = [json.loads(line) for line in lines.splitlines()] if swaps else []
        if places := list(places_in(values)):
            for which, odd in zip(swaps[:8:2], swaps[1::2], strict=False):
                holder, key = places[ord(which) % len(places)]
                holder[key] = deepcopy(ODD_VALUES[ord(odd) % len(ODD_VALUES)])
            return "\n".join(json.dumps(value, separators=(",", ":")) for value in values)
    return lines
