"""Everything that memidx raises or warns of. Each message is ready to show to a person."""


class MemidxError(Exception):
    """The base of all memidx's errors."""


class InputError(MemidxError, ValueError):
    """An argument cannot be used."""


class LimitError(InputError):
    """An input is larger than memidx's stated limit."""


class SettingsError(MemidxError):
    """A setting has a wrong name or value."""


class ProjectError(MemidxError):
    """There is no project here, or it is ignored or unknown."""


class ReadError(MemidxError):
    """A file exists and could not be read. This never means "empty"."""


class WriteError(MemidxError):
    """A file could not be written. The old one is whole."""


class UnmergedError(WriteError):
    """A file holds git conflict markers."""


class NotFoundError(MemidxError, LookupError):
    """Nothing has that id or title."""


class AmbiguousError(MemidxError):
    """An id fits more than one entry."""


class ChangedError(MemidxError):
    """The thing to change is no longer what the caller saw."""


class DatabaseError(MemidxError):
    """The index failed in a way that rebuilding it did not mend."""


class MemidxWarning(UserWarning):
    """Something was skipped or is odd, and the answer is still usable."""
