"""Telling in a few lines what a conversation was for, how it ended and which files it changed."""

import os
import re
from collections import Counter
from collections.abc import Sequence

from memidx.context import Context
from memidx.core.digest_format import Turn
from memidx.core.rendering import Masker
from memidx.core.sizes import size, within
from memidx.features.conversations.outdated import outdated_facts

_READ_CHARS = 6000  # far more than is shown, so that a secret at the cut is still recognised
_LEAST_QUOTED_CHARS = 5
_SUBSTANTIAL_ANSWER_CHARS = 200
_SLIGHT_ANSWER_CHARS = 60
_PLEASANTRY = (
    r"(?:y|n|yes|yep|yeah|yup|no|nope|ok|okay|sure|fine|good|great|nice|cool|perfect|thanks|thank you|thx|ty"
    r"|please|pls|continue|go|go on|go ahead|proceed|do it|done|lgtm|hi|hello|hey|bye|exit|quit|\d"
    r"|commit|push|and|it|this"
    r"|好的?|是的?|对|嗯|行|可以|谢谢你?|多谢|继续|你好|再见)"
)
_ONLY_PLEASANTRIES = rf"(?i)\W*(?:{_PLEASANTRY}(?![a-z])\W*){{0,4}}"
_MARKUP = r"(?m)^[ \t]*(?:#{1,6} (?:Summary:?$)?|```.*|[-=|:─ ]{3,}$)|\*\*|(?<=\])\([^()\s]*\)"
# How an answer opens before it says anything.
_OPENING = (
    r"(?i)(?:(?:done|all done|perfect|great|excellent|fixed|good)[.!]\s+"
    r"|(?:all|the|both) [^.!\n]{0,30}\b(?:pass|passes|passing|passed|green|clean)\b[^.!:\n]{0,50}[.!]\s+"
    r"|(?:here(?:'s| is)|let me) [^.!:\n]{0,60}:\s+){0,4}(?=\S.{30})"
)


class AccountWriter:
    """Quotes past turns for a model: masked, corrected, on one line, and within a size."""

    def __init__(self, context: Context) -> None:
        self.masker = Masker(context.settings.sensitive_scan)
        self._outdated = outdated_facts(context)

    def account(self, turns: Sequence[Turn], most_bytes: int) -> str:
        """Return the first and the last request of these turns, oldest first, their end, and their files."""
        turns = [turn for turn in turns if is_work(turn)] or turns
        requests = [turn.user for turn in turns if is_request(turn.user)] or [turns[0].user]
        answer, postscript = _ending(turns)
        closing = self.quote("[assistant]", postscript, most_bytes // 6)
        title = self.quote("", f"{turns[-1].title}:" if turns[-1].title else "", most_bytes // 6)
        files = self.changed_files(turns, most_bytes // 6)
        last = self.request("[user]", requests[-1], most_bytes // 5) if requests[-1] != requests[0] else ""
        room = most_bytes - size(f"{title} {last} {closing} {files} ")
        first = self.request("[user]", requests[0], max(room // 2, room - size(f"[assistant] {answer}") - 1))
        ending = self.quote("[assistant]", answer, room - size(first) - 1)
        return " ".join(filter(None, (title, first, last, ending, closing, files)))

    def request(self, label: str, prompt: str, most_bytes: int) -> str:
        """Quote a prompt. If it does not fit and its last line is a question, as after a paste, keep that."""
        opening, _, last_line = prompt.rstrip().rpartition("\n")
        if not (opening and last_line.endswith(("?", "？")) and size(f"{label} {prompt}") > most_bytes):
            return self.quote(label, prompt, most_bytes)
        question = self.quote("", last_line, most_bytes // 2)
        start = self.quote(label, opening, most_bytes - size(question) - 1)
        return f"{start} {question}".rstrip() if start else self.quote(label, last_line, most_bytes)

    def quote(self, label: str, text: str, most_bytes: int, is_prose: bool = True) -> str:
        """Return the label and as much of the text as fits; nothing if the text is empty."""
        before = self.masker.places
        text = self._outdated.corrected(self.masker(text[:_READ_CHARS]))
        words = (re.sub(_MARKUP, "", text) if is_prose else text).split()
        quoted = within(" ".join([label, *words]).lstrip(), most_bytes) if words else ""
        if quoted.endswith("…") and len(quoted) < len(label) + _LEAST_QUOTED_CHARS:
            quoted = ""
        if "[memidx:" not in quoted and "&lt;" not in quoted:  # what was masked lies beyond the cut
            self.masker.places = before
        return quoted

    def changed_files(self, turns: Sequence[Turn], most_bytes: int) -> str:
        """Return the names of the project's files that the turns changed, the most often changed first."""
        paths = Counter(step.text for turn in turns for step in turn.steps if step.kind == "file")
        names = [*dict.fromkeys(os.path.basename(x) for x, _ in paths.most_common() if not os.path.isabs(x))]
        shown = names[:1]
        for name in names[1:]:
            if size(f"[changed] {', '.join(shown)}, {name} +99") > most_bytes:
                break
            shown.append(name)
        rest = f" +{len(names) - len(shown)}" if len(names) > len(shown) else ""
        return self.quote("[changed]", ", ".join(shown) + rest, most_bytes, is_prose=False)


def _ending(turns: Sequence[Turn]) -> tuple[str, str]:
    """Return the answer that tells how the turns ended, and after it a last one as short as "Pushed."."""
    said = ([step.text for step in turn.steps if step.kind == "answer"] for turn in turns)
    *earlier, last = [answers[-1] for answers in said if answers] or [""]
    fuller = [answer for answer in earlier if len(answer) > _SUBSTANTIAL_ANSWER_CHARS]
    answer, postscript = (fuller[-1], last) if fuller and len(last) < _SLIGHT_ANSWER_CHARS else (last, "")
    opening = re.match(_OPENING, answer, re.DOTALL)
    return answer[opening.end() if opening else 0 :], postscript


def is_request(prompt: str) -> bool:
    """Tell whether a prompt says what is wanted, as "yes" and "thanks" do not."""
    return len(prompt) > 60 or not re.fullmatch(_ONLY_PLEASANTRIES, prompt)


def is_work(turn: Turn) -> bool:
    """Tell whether anything was asked for or done in a turn; in "thanks" or `/exit`, nothing is."""
    if len(turn.assistant) > _SUBSTANTIAL_ANSWER_CHARS or any(
        x.kind in ("command", "file") for x in turn.steps
    ):
        return True
    return is_request(turn.user) and not re.match(r"/[\w:-]+(?:\s|$)", turn.user)
