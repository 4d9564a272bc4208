"""CONFLICTS.md: the open conflicts side by side, for a person who is reading the folder."""

import os
from collections.abc import Sequence

from memidx.core.code_lines import indented_below
from memidx.core.conflicts import Dispute, find_disputes
from memidx.core.fact import Fact
from memidx.core.masking import mask_secrets, mask_under_topic
from memidx.store import files
from memidx.store.folder import CONFLICTS_NAME, Folder
from memidx.texts import t


def refresh_conflicts_file(folder: Folder, in_use: Sequence[Fact]) -> None:
    """Rewrite CONFLICTS.md, or remove it when nothing is pending. Hold the lock. Raises MemidxError."""
    path = folder.path(CONFLICTS_NAME)
    if any(fact.pending for fact in in_use):
        parts = [
            t("files.conflicts_head", file=folder.file_name),
            *map(_conflict_section, find_disputes(in_use)),
        ]
        text = mask_secrets("\n\n".join(parts)) + "\n"
        if os.path.islink(path):  # a derived file is never written through a link
            files.remove(path)
        folder.write(path, text)
    else:
        files.remove(path)


def _conflict_section(dispute: Dispute) -> str:
    """Return the markdown that shows one conflict's sides and the command that settles it."""
    sides = dispute.sides
    parts = [f"## {dispute.pending.topic or dispute.pending.handle}"]
    for fact in sides:
        letter = None
        if fact is sides[-1]:
            letter = "B"
        elif fact is sides[0]:
            letter = "A"
        state = t("files.pending" if fact.pending else "files.in_use")
        label = " · ".join(filter(None, (letter, state, fact.at, f"`{fact.handle}`")))
        parts += [f"**{label}**", "> " + indented_below(mask_under_topic(fact.topic, fact.content), "> ")]
    parts.append(f"`memidx resolve {dispute.pending.own_handle} keep-a|keep-b|keep-both`")
    return "\n\n".join(parts)
