"""Finding the folders in which hosts keep their settings."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # a hook that reads a transcript must not pay for the installer
    from memidx.hosts.install.installer import Target


def in_user_home(*names: str) -> str:
    """Return the path of these names under the user's home directory."""
    return os.path.join(os.path.expanduser("~"), *names)


def in_project(target: "Target", name: str) -> str | None:
    """Return the path of this name in the target's project, or None at user level."""
    return os.path.join(target.project, name) if target.project else None


def from_variable(variable: str) -> str | None:
    """Return the absolute folder that an environment variable names, or None if it is unset or empty."""
    value = os.environ.get(variable)
    return os.path.abspath(os.path.expanduser(value)) if value else None
