"""What `uninstall --all` clears away under the home folder, and what it keeps."""

import os
import shutil

from memidx.store import files, settings
from memidx.store.home import Home
from memidx.store.projects import PROJECTS_FILE

# By name, since a setting may have put memories anywhere.
_DISPOSABLE_FOLDERS = ("index", "conversations", "hook-failures")


def remove_disposable_folders(home: Home) -> list[str]:
    """Remove the index and the other working state, and return the folders removed. Raises WriteError."""
    found = [
        path for name in _DISPOSABLE_FOLDERS if os.path.isdir(path := os.path.join(home.own_folder, name))
    ]
    for path in found:
        with files.writing(path):
            shutil.rmtree(path)
    return found


def kept_paths(home: Home) -> list[str]:
    """Return the paths where memories and settings may be. Raises SettingsError, ReadError."""
    folders = [home.folder(root).directory for root in (None, *home.projects())]
    own = [os.path.join(home.path, name) for name in (settings.CONFIG_FILE, PROJECTS_FILE)]
    return list(dict.fromkeys([*folders, *own]))
