"""What callers give as logs, tables and ids.

A library is never imported to recognise its objects: whoever holds one has imported it.
"""

import os
import sys
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

from . import _native
from ._columns import of_matrix, of_pandas, of_polars
from ._errors import UsageError

FilePath: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = Any
"""A path or several, a pandas or Polars frame, any Arrow stream, or a SciPy sparse matrix."""
Id: TypeAlias = str | int
Ids: TypeAlias = Id | Iterable[Id] | os.PathLike[str]
"""One id, several, or the `Path` of a file with one a line or a column of them."""
Source: TypeAlias = _native.Table | list[str]


class Tables(NamedTuple):
    items: Source | None
    item_features: list[str]
    user_attributes: Source | None


def is_frame(data: object, library: str) -> bool:
    return isinstance(data, getattr(sys.modules.get(library), "DataFrame", ()))


def is_matrix(data: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(data)


def source(data: Data, graded: bool = False) -> Source:
    """`graded` gives a matrix a column of grades even if it has no dislike, as a fit's may have."""
    if is_frame(data, "pandas"):
        return of_pandas(data)
    if is_frame(data, "polars"):
        return of_polars(data)
    if is_matrix(data):
        return of_matrix(data, graded)
    if hasattr(data, "__arrow_c_stream__"):
        return _native.Table.of_stream(data.__arrow_c_stream__())
    paths = data if isinstance(data, list | tuple) else [data]
    if paths and all(isinstance(path, str | os.PathLike) for path in paths):
        return [os.path.expanduser(path) for path in paths]
    raise UsageError(
        f"cannot read this {type(data).__name__}; give a path or a list of paths, "
        "a pandas or Polars DataFrame, an Arrow table or a SciPy sparse matrix"
    )


def tables(items: Data, item_features: list[str], user_attributes: Data) -> Tables:
    return Tables(_table("items", items), item_features, _table("user_attributes", user_attributes))


def _table(name: str, data: Data) -> Source | None:
    if isinstance(data, list | tuple) or is_matrix(data):
        raise UsageError(f"`{name}` is one path or frame, with an id and its attributes in a row")
    return None if data is None else source(data)
