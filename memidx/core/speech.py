"""Cleaning prompts and answers before they are stored: nothing injected, nothing private, no secrets."""

import re

from memidx.core.masking import mask_secrets, without_private
from memidx.haste import has_deadline

PROMPT_CHARS = 4000  # of a prompt, as much as any excerpt is made from

# What hosts add to a prompt. Gemini CLI escapes the tags of whatever a hook gave it.
_HOST_TAGS = (
    "system-reminder",
    "hook_context",
    "task-notification",
    "ide_opened_file",
    "ide_selection",
    "local-command-stdout",
    "environment_context",
)
_OWN_FRAME = r"(?s)(?:<|&lt;)(memidx-[a-z]{1,20})(?:>|&gt;)\s.*?(?:(?:<|&lt;)/\1(?:>|&gt;)|\Z)"
_HOOK_CHARS = 1_000_000  # of one text: a hook has no time to mask more
_MOST_CHARS = 10_000_000  # more than a model takes in, and so little that a digest has room to go on
_MASKED_BEYOND = 8000  # so that a secret which straddles a cut is still recognised


def in_own_tag(name: str, lines: list[str]) -> str:
    """Wrap lines for a model in a `<memidx-NAME>` tag, so that they are never captured if they come back."""
    return "\n".join([f"<memidx-{name}>", *lines, f"</memidx-{name}>"])


def without_injected(text: str) -> str:
    """Return the text without the tagged blocks that a host or memidx added to it."""
    for tag in _HOST_TAGS:
        kept, *rest = text.split(f"<{tag}>")
        parts = (part.partition(f"</{tag}>") for part in rest)
        text = kept + "".join(after if closer else f"<{tag}>{inner}" for inner, closer, after in parts)
    return re.sub(_OWN_FRAME, "", text) if "memidx-" in text else text


def shortened(text: str, most: int) -> str:
    """Return the text cut to `most` characters, with an ellipsis if it was longer."""
    return text if len(text) <= most else text[: max(most - 1, 0)].rstrip() + "…"


def both_ends(text: str, most: int) -> str:
    """Return the text cut to `most` characters, with an ellipsis for its middle if it was longer."""
    end = max(most - 3, 0) // 2
    return text if len(text) <= most else f"{text[:end].rstrip()} … {text[len(text) - end :].lstrip()}"


def text_to_store(text: str, most: int, scan: bool) -> str:
    """Return what is stored of a text: nothing injected or private and, with `scan`, no secrets.

    Unless `most` is 0, that is cut to so many characters. A text past all bounds loses its middle.
    """
    if "<" in text or "&lt;" in text:  # asking first is much quicker
        text = without_private(without_injected(text))
    bound = _HOOK_CHARS if has_deadline() else _MOST_CHARS
    text = both_ends(text.strip(), bound + 2 * _MASKED_BEYOND).encode(errors="replace").decode()
    text = both_ends(mask_secrets(text) if scan else text, bound)
    return shortened(text, most) if most else text
