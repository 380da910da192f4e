"""The factor arrays, and what is worked out from them."""

import sys
from typing import Any

import numpy as np

from .. import _native
from ._arrays import Array, singles

# Preparing the items for a quick search costs about as much as this many lists without it: asked
# for one at a time, and in one batch.
LONE_LISTS, BATCHED_LISTS = 50, 2000


class Table:
    """An array that its owner may replace, or change in place, at any time."""

    def __init__(self, values: Any = None) -> None:
        self._values = None if values is None else np.asarray(values)
        self._norms: Array | None = None
        self._prepared: _native.Prepared | None = None
        self._calls = 0

    def lend(self) -> Any:
        """The array, for a caller who may write to it."""
        self._prepared, self._norms, self._calls = None, None, 0
        return self._values

    @property
    def values(self) -> Array:
        if self._values is None:
            raise ValueError("the model has no factors yet; call fit first")
        return self._values

    @property
    def norms(self) -> Array:
        norms = self._norms
        if norms is None:
            norms = self._norms = np.maximum(np.linalg.norm(self.values, axis=1), 1e-10)
        return norms

    def prepared(self, lists: int, threads: int) -> _native.Prepared | None:
        """A form that is quicker to search, if it pays. It is kept only while nobody else holds
        the array, or a view of it, so it cannot go stale."""
        if (prepared := self._prepared) is not None:
            return prepared
        self._calls += 1
        # One reference is ours, and one the argument's.
        is_private = self.values.flags.owndata and sys.getrefcount(self._values) == 2
        if lists >= BATCHED_LISTS or (is_private and self._calls >= LONE_LISTS):
            prepared = _native.Prepared(singles(self.values), threads)
            # Another thread may have borrowed the array meanwhile.
            self._prepared = prepared if is_private and self._calls else None
        return prepared

    def __eq__(self, other: object) -> bool:
        ours: Any = self._values
        return isinstance(other, Table) and np.array_equal(ours, other.lend())

    def __reduce__(self) -> tuple[Any, ...]:
        return owning, (self.lend(),)


def owning(values: Array | None) -> Table:
    return Table(None if values is None else values.copy())
