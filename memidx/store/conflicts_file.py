"""CONFLICTS.md: the open conflicts side by side, for a person who is reading the folder."""

import os

from memidx.core.conflicts import Dispute, find_disputes
from memidx.core.document import Document
from memidx.core.masking import mask_secrets
from memidx.store import files
from memidx.store.folder import CONFLICTS_NAME, Folder
from memidx.texts import t


def refresh_conflicts_file(folder: Folder, memory: Document) -> None:
    """Rewrite CONFLICTS.md, or remove it when nothing is pending. Hold the lock. Raises MemidxError."""
    path = folder.path(CONFLICTS_NAME)
    if any(fact.pending for fact in memory.facts):
        parts = [
            t("files.conflicts_head", file=folder.file_name),
            *map(_conflict_section, find_disputes(memory.facts)),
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
        parts += [f"**{label}**", f"> {fact.content}"]
    parts.append(f"`memidx resolve {dispute.pending.handle} keep-a|keep-b|keep-both`")
    return "\n\n".join(parts)
