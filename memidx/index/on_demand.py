"""Putting off loading the index's modules, which no hook needs, until the first question."""

import threading
from typing import TYPE_CHECKING

from memidx.store.home import Home

if TYPE_CHECKING:
    from memidx.index.index import Index


class IndexOnDemand:
    """Holds one `Index` for all the contexts and threads that share it."""

    def __init__(self, home: Home, watch: bool) -> None:
        self._home, self._watch = home, watch
        self._index: Index | None = None
        self._making = threading.Lock()
        self._closed = False

    def get(self) -> "Index":
        """Return the index, which is made on the first call."""
        with self._making:
            if self._index is None:
                from memidx.index.index import Index

                self._index = Index(self._home, self._watch)
                self._index.closed = self._closed
            return self._index

    def close(self) -> None:
        """Close the database and stop watching, if either was begun."""
        with self._making:
            self._closed = True
        if self._index:
            self._index.close()
