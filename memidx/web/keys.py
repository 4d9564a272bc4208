"""The opaque keys by which the browser refers to things, in place of paths and possibly secret text."""

import os
from collections import OrderedDict
from hashlib import blake2b
from typing import TypeVar

from memidx.errors import NotFoundError
from memidx.texts import t
from memidx.types import Entry, Hit

T = TypeVar("T")

_MOST_KEPT = 20_000
_SALT = os.urandom(16)


def key_of(value: object) -> str:
    """Return a key that is the same for equal values until the panel is restarted.

    It is salted, so that it cannot be used to guess at masked text.
    """
    return blake2b(ascii(value).encode(), digest_size=8, key=_SALT).hexdigest()


def key_of_entry(entry: Entry | Hit) -> str:
    """Return a key for the entry that stays the same when the entry is edited."""
    return key_of((entry.path, entry.handle))


class Snapshots:
    """Remembers the values that recent pages showed, so that an action is on just what the person saw."""

    def __init__(self) -> None:
        self._values: OrderedDict[str, object] = OrderedDict()

    def keep(self, value: object) -> str:
        """Remember the value, and return the key that a form can send back for it."""
        key = key_of(value)
        self._values[key] = value
        self._values.move_to_end(key)
        if len(self._values) > _MOST_KEPT:
            self._values.popitem(last=False)
        return key

    def holds(self, key: str, kind: type) -> bool:
        """Tell whether a value of this type is kept under the key."""
        return isinstance(self._values.get(key), kind)

    def recall(self, key: str, kind: type[T]) -> T:
        """Return the value of this type that is kept under the key. Raises NotFoundError if there is none."""
        if isinstance(value := self._values.get(key), kind):
            return value
        raise NotFoundError(t("panel.expired"))
