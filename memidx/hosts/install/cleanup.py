"""What `uninstall --all` clears away under the home folder, and what it keeps."""

import os
import shutil
from typing import Literal, NamedTuple

from memidx.store import digests, files, settings
from memidx.store.home import Home

# By name, since a setting may have put memories anywhere.
_DISPOSABLE_FOLDERS = ("index", "conversations", "hook-failures")


class StoredData(NamedTuple):
    """A file or folder of memidx's that uninstalling leaves."""

    kind: Literal["project", "user", "conversations", "settings"]
    path: str


def remove_disposable_folders(home: Home) -> list[str]:
    """Remove the index and the other working state, and return the folders removed. Raises WriteError."""
    found = [
        path for name in _DISPOSABLE_FOLDERS if os.path.isdir(path := os.path.join(home.own_folder, name))
    ]
    for path in found:
        with files.writing(path):
            shutil.rmtree(path)
    return found


def remaining_data(home: Home) -> list[StoredData]:
    """Return all that memidx has stored and that still exists. Raises SettingsError, ReadError."""
    places = [
        *(StoredData("project", home.folder(root).directory) for root in home.projects()),
        StoredData("user", home.folder(None).directory),
        StoredData("conversations", digests.digest_folder(home)),
        StoredData("settings", home.own_folder),
        StoredData("settings", os.path.join(home.path, settings.PANEL_FILE)),
    ]
    return [place for place in dict.fromkeys(places) if os.path.exists(place.path)]
