"""What memidx notes about an installation, so that undoing it can leave no trace."""

import hashlib
import json
import os
import re
from difflib import SequenceMatcher
from typing import NamedTuple

from memidx.errors import ReadError
from memidx.store import files
from memidx.texts import t

RECEIPTS_FILE = os.path.join("memidx", "installed.json")


class Receipt(NamedTuple):
    """One file of one installation. It holds no copy of the file, which may have the user's keys in it."""

    host: str
    project: str | None
    path: str
    existed: bool
    made_folders: list[str]  # the innermost first
    residue: str  # a hash of the text that removing our part leaves, while nobody else changes the file
    patch: list[tuple[int, int, str]]  # from that text to the original: blank space, an empty object

    def belongs_to(self, host: str, project: str | None) -> bool:
        """Tell whether the file is part of this host's installation in this project, or at user level."""
        return self.host == host and self.project == project

    def sharing_folders_with(self, others: "list[Receipt]") -> "Receipt":
        """Return the receipt with its folders that others made, so that the last to go removes them."""
        made = {x for other in others for x in other.made_folders if self.path.startswith(x + os.sep)}
        return self._replace(made_folders=sorted({*self.made_folders, *made}, key=len, reverse=True))

    def restore(self, text: str) -> str | None:
        """Return the file as before installing, unless `text` holds a later change. None is no file."""
        if _hash(text) != self.residue:
            return text or None
        for start, end, original in reversed(self.patch):
            text = text[:start] + original + text[end:]
        return text if self.existed else None


def make_receipt(host: str, project: str | None, path: str, original: str | None, residue: str) -> Receipt:
    """Return the receipt for a file about to be written. `residue` is what removing our part will leave."""
    missing, folder = [], os.path.dirname(path)
    while not os.path.lexists(folder) and folder != os.path.dirname(folder):
        missing.append(folder)
        folder = os.path.dirname(folder)
    patch = _make_patch(residue, original or "")
    return Receipt(host, project, path, original is not None, missing, _hash(residue), patch)


def read_receipts(home: str) -> list[Receipt]:
    """Return the receipts of every installation made from this home. Raises ReadError."""
    path = os.path.join(home, RECEIPTS_FILE)
    try:
        return [Receipt(**fields) for fields in json.loads(files.read_text(path) or "[]")]
    except (ValueError, TypeError) as error:
        raise ReadError(t("install.bad_receipts", path=path)) from error


def receipts_text(receipts: list[Receipt]) -> str | None:
    """Return the text of the receipts file, or None if there should be no file."""
    return json.dumps([receipt._asdict() for receipt in receipts], indent=1) + "\n" if receipts else None


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _common_prefix_length(a: str, b: str) -> int:
    return next((at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def _make_patch(old: str, new: str) -> list[tuple[int, int, str]]:
    """Return the (start, end, replacement) steps that turn the old text into the new."""
    start = _common_prefix_length(old, new)
    tail = _common_prefix_length(old[start:][::-1], new[start:][::-1])
    a, b = (re.findall(r"\w+|\W", text[start : len(text) - tail]) for text in (old, new))
    return [
        (start + len("".join(a[:i1])), start + len("".join(a[:i2])), "".join(b[j1:j2]))
        for tag, i1, i2, j1, j2 in SequenceMatcher(None, a, b).get_opcodes()
        if tag != "equal"
    ]
