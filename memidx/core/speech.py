"""Cleaning prompts and answers before they are stored: no injected text, no secrets, a bounded length."""

import re

from memidx.core.masking import mask_secrets

PROMPT_CHARS = 4000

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
_MASKED_BEYOND = 8000  # so that a secret which straddles the cut is still recognised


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


def text_to_store(text: str, most: int, scan: bool) -> str:
    """Return what is stored of a text: `most` characters, nothing injected and, with `scan`, no secrets."""
    text = without_injected(text).strip()
    start = text[: most + _MASKED_BEYOND].encode(errors="replace").decode()
    if len(start) < len(text):
        start = start.rsplit(None, 1)[0] + "…"  # half a token would not be recognised
    return shortened(mask_secrets(start) if scan else start, most)
