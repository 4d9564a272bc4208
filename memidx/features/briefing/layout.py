"""How facts are laid out for a model that did not ask for them."""

from collections.abc import Collection, Mapping, Sequence

from memidx.core.rendering import Masker, cut, fact_line
from memidx.core.speech import in_own_tag
from memidx.texts import t
from memidx.types import Hit

HOST_BYTES = 8990  # hosts cut a longer text, or swap it for a path
_LONG_FACT_BYTES = 1500  # where room is short, one fact may take no more


def size(text: str) -> int:
    """Return the bytes that a text takes as one of several lines."""
    return len(text.encode()) + 1 if text else 0


class Message:
    """One message to a model: the user's facts and the repository's, each under a label that says whose."""

    def __init__(self, name: str, opening: str, scan: bool, by_section: bool = False) -> None:
        self._name, self._opening, self._scan, self._by_section = name, opening, scan, by_section

    def text(
        self,
        facts: Mapping[str, Hit],
        notes: Sequence[str] = (),
        corrected: Collection[str] = (),
        cut_long: bool = False,
    ) -> str:
        """Return the message, masked; empty if it would say nothing. `corrected` holds keys of `facts`."""
        masker, lines = Masker(self._scan), []
        for scope in ("user", "project"):
            sections: dict[str | None, list[str]] = {}
            for key, fact in facts.items():
                if fact.scope == scope:
                    line = self._line(fact, masker, key in corrected, cut_long)
                    sections.setdefault(fact.section if self._by_section else None, []).append(line)
            if sections:
                lines += [f"<{scope}_memory>", t(f"briefing.{scope}_label")]
                for section in sorted(sections, key=bool):  # those under no heading must come first
                    lines += [f"## {masker(section)}", *sections[section]] if section else sections[section]
                lines.append(f"</{scope}_memory>")
        lines += map(masker, notes)
        return in_own_tag(self._name, [self._opening, *lines, *masker.notes()]) if lines else ""

    def fitting(
        self, facts: Mapping[str, Hit], room: int, notes: Sequence[str] = (), corrected: Collection[str] = ()
    ) -> dict[str, Hit]:
        """Return those of the facts, taken in order, whose `text` with `cut_long` fits in `room` bytes."""
        chosen: dict[str, Hit] = {}
        left, masker = room, Masker(self._scan)
        for key, fact in facts.items():
            if len(fact.content) > left and left < _LONG_FACT_BYTES:
                continue  # spares masking thousands of facts for which there is no room
            if (needed := size(self._line(fact, masker, key in corrected, cut_long=True))) <= left:
                chosen[key], left = fact, left - needed
        # The labels and headings take room too, and which of them are needed depends on the facts.
        while chosen and size(self.text(chosen, notes, corrected, cut_long=True)) > room:
            chosen.popitem()
        return chosen

    def _line(self, fact: Hit, masker: Masker, corrected: bool, cut_long: bool) -> str:
        # A briefing leaves dates out, which makes room for a tenth more facts.
        line = fact_line(fact._replace(at=None) if self._by_section else fact, masker)
        if cut_long:
            line = cut(line, _LONG_FACT_BYTES)
        return f"{line} {t('briefing.corrected')}" if corrected else line
