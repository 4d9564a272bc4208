"""Runs rules over a text, only at the places where one of their trigger words stands.

A rule reads a bounded stretch of text unless it finds something, and the scan goes on after what it
found, so time is linear. Patterns are compiled on first use, because a hook seldom needs any.
"""

import re
from collections.abc import Callable
from functools import cache

Span = tuple[int, int]
Finder = Callable[[str, int], Span | None]  # takes the text and the position of a trigger

# In UTF-8, every common Chinese character begins with one of the other bytes.
_NOT_CHINESE = bytes(byte for byte in range(256) if not 0xE4 <= byte <= 0xE9)


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Return the compiled pattern, in which only ASCII characters are letters or digits."""
    return re.compile(pattern, re.ASCII)


def text_before(text: str, at: int, most: int) -> str:
    """Return up to `most` characters that stand before the position, on the same line."""
    return text[max(at - most, 0) : at].rpartition("\n")[2]


def matching(pattern: str) -> Finder:
    """Return a finder of the pattern, which must start at the trigger. It finds the last group, if any."""

    def find(text: str, at: int) -> Span | None:
        found = compiled(pattern).match(text, at)
        return found.span(found.lastindex or 0) if found else None

    return find


class Rule:
    """Calls `find` at each of the lower-case `triggers`. With `needs`, the text must hold one of them too."""

    def __init__(self, triggers: tuple[str, ...], find: Finder, needs: tuple[str, ...] = ()) -> None:
        self.triggers = triggers
        self.find = find
        self.needs = needs


class Scanner:
    """Applies a set of rules."""

    def __init__(self, *rules: Rule) -> None:
        self._rules: dict[str, list[Rule]] = {}
        for rule in rules:
            for trigger in rule.triggers:
                self._rules.setdefault(trigger, []).append(rule)
        self.triggers = list(self._rules)
        self._ascii_triggers = [trigger for trigger in self._rules if trigger.isascii()]
        self._other_triggers = [trigger for trigger in self._rules if not trigger.isascii()]

    def find(self, text: str) -> list[Span]:
        """Return the spans that the rules find."""
        # Unlike `str.lower`, this keeps every position, and it is much faster beyond ASCII.
        lower = text.encode("ascii", "replace").lower().decode()
        spans = self._apply([trigger for trigger in self._ascii_triggers if trigger in lower], lower, text)
        if not text.isascii() and text.encode(errors="replace").translate(None, _NOT_CHINESE):
            spans += self._apply([trigger for trigger in self._other_triggers if trigger in text], text, text)
        return spans

    def _apply(self, triggers: list[str], searched: str, text: str) -> list[Span]:
        spans = []
        for trigger in triggers:
            for rule in self._rules[trigger]:
                if rule.needs and not any(map(searched.__contains__, rule.needs)):
                    continue
                at = searched.find(trigger)
                while at >= 0:
                    if span := rule.find(text, at):
                        spans.append(span)
                        at = max(at, span[1] - 1)
                    at = searched.find(trigger, at + 1)
        return spans
