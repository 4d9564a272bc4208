"""Telling, without reading them, whether the facts that a conversation was given may have changed."""

from memidx.context import Context
from memidx.features.outdated.checkout import marks_path
from memidx.store import files


def memory_signatures(context: Context) -> list[str]:
    """Return what differs whenever the user's facts, this project's, or their marks may have changed."""
    folders = map(context.home.folder, (*(place.root for place in context.places()), None))
    paths = [path for folder in folders for path in (folder.memory, folder.archive)]
    return list(map(files.signature, [*paths, marks_path(context.home)]))
