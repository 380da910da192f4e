"""Arrays and sparse matrices, in the form that the native side takes."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _native

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Any
Lists: TypeAlias = tuple[NDArray[np.int32], NDArray[np.floating[Any]]]

# A native call does about this many multiplications, so that Ctrl-C never waits long.
CALL_WORK = 10**10
LEAST_CALL_QUERIES = 256
EMPTY = np.empty(0, np.float32)


def singles(values: ArrayLike) -> NDArray[np.float32]:
    return np.ascontiguousarray(values, np.float32)


def pattern(matrix: Matrix) -> tuple[Array, Array]:
    """A CSR matrix's row bounds and columns."""
    columns = np.ascontiguousarray(matrix.indices, np.int32)
    return matrix.indptr.astype(np.uint64), columns.view(np.uint32)


def without_zeros(matrix: Matrix) -> Matrix:
    if not matrix.data.all():
        matrix = matrix.copy()
        matrix.eliminate_zeros()
    return matrix


def history_keys(matrix: Matrix) -> NDArray[np.uint64]:
    """A hash of each row's columns, whatever their order; 0 for an empty row."""
    mixed = np.arange(1, matrix.shape[1] + 1, dtype=np.uint64)
    for multiplier in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        mixed *= np.uint64(multiplier)
        mixed ^= mixed >> np.uint64(31)
    keys = np.zeros(matrix.shape[0], np.uint64)
    filled = np.flatnonzero(np.diff(matrix.indptr))
    if len(filled):
        keys[filled] = np.add.reduceat(mixed[matrix.indices], matrix.indptr[filled])
    return keys


def numbers(given: ArrayLike, count: int, name: str) -> NDArray[np.uint32]:
    """The distinct row numbers in `given`, in order."""
    found = np.unique(np.asarray(list(given) if isinstance(given, set) else given))
    if len(found) and (found.dtype.kind not in "iu" or found[0] < 0 or found[-1] >= count):
        raise IndexError(f"`{name}` must hold integers from 0 to {count - 1}")
    return found.astype(np.uint32)


def best(
    rows: Array,
    queries: Array,
    n: int,
    threads: int,
    *,
    seen: Matrix = None,
    norms: Array | None = None,
    among: Array | None = None,
    excluded: Array | None = None,
    prepared: _native.Prepared | None = None,
) -> Lists:
    """The `n` best `rows` for one query or a table of them.

    As in implicit, rows that were filtered out fill a short list, with the lowest score. If the
    rows themselves run out, -1 follows.
    """
    if n < 0:
        raise ValueError("`N` cannot be negative")
    if queries.shape[-1:] != rows.shape[1:]:
        raise ValueError("the users' and the items' factors differ in width")
    table, asked = singles(rows), singles(queries)
    filters = None if norms is None else singles(norms), among, excluded, prepared, threads
    left_out = None if seen is None else pattern(seen)
    if asked.ndim == 1:
        found, scored = _native.top(table, asked, n, left_out, *filters)
    else:
        found, scored = bytearray(), bytearray()
        step = max(CALL_WORK // max(table.size, 1), LEAST_CALL_QUERIES)
        for at in range(0, len(asked), step):
            part = left_out and (left_out[0][at : at + step + 1], left_out[1])
            more = _native.top(table, asked[at : at + step], n, part, *filters)
            found += more[0]
            scored += more[1]
    shape = (*asked.shape[:-1], n)
    ids = np.frombuffer(found, np.int32).reshape(shape)
    if ids.size and (ids[-1] if ids.ndim == 1 else ids[:, -1].min()) < 0:
        _fill(ids.reshape(-1, n), np.arange(min(len(rows), 2 * n)) if among is None else among)
    scores = np.frombuffer(scored, np.float32).reshape(shape)
    return ids, scores.astype(np.float64) if rows.dtype == np.float64 else scores


def _fill(lists: Array, candidates: Array) -> None:
    for at in np.flatnonzero(lists[:, -1] < 0):
        free = np.flatnonzero(lists[at] < 0)
        rest = np.setdiff1d(candidates, lists[at])[: len(free)]
        lists[at, free[: len(rest)]] = rest
