"""Where VS Code keeps the default profile's settings and each workspace's data."""

import os
import sys

from memidx.hosts.install.folders import from_variable, in_user_home


def user_folder() -> str:
    """Return the `User` folder of VS Code's stable edition."""
    if sys.platform == "darwin":
        applications = in_user_home("Library", "Application Support")
    elif sys.platform == "win32":
        applications = from_variable("APPDATA") or in_user_home("AppData", "Roaming")
    else:
        applications = from_variable("XDG_CONFIG_HOME") or in_user_home(".config")
    return os.path.join(applications, "Code", "User")


def workspaces_folder() -> str:
    """Return the folder that has a subfolder for each workspace that was opened."""
    return os.path.join(user_folder(), "workspaceStorage")
