"""pandas and Polars frames and SciPy matrices as Arrow columns. It works without pyarrow."""

from typing import Any

from ._errors import InputError
from ._native import Table

_MISSING = frozenset(("None", "nan", "NaT", "<NA>"))
# Dicts that are keyed by ids bring new keys without end, and the later ones are no columns.
_MAX_KEYS = 100


def spelling(cell: Any) -> str:
    """A Python object as a file's cell would hold it."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bytes):
        try:
            return cell.decode()
        except UnicodeDecodeError:
            return cell.hex()
    if isinstance(cell, set | frozenset):
        return "|".join(sorted(map(spelling, cell)))
    if isinstance(cell, list | tuple) or getattr(cell, "ndim", False):
        return "|".join(map(spelling, cell))
    text = str(cell)
    return "" if text in _MISSING else text.lower() if isinstance(cell, bool) else text


def of_pandas(frame: Any) -> Table:
    """The named levels of the index, then the columns."""
    index = frame.index
    levels = [
        (name, index.get_level_values(level))
        for level, name in enumerate(index.names)
        if name is not None and name not in frame.columns
    ]
    return Table([_column(str(name), cells) for name, cells in [*levels, *frame.items()]])


def of_polars(frame: Any) -> Table:
    """Polars exports its objects as their addresses, and its nulls in a form that Arrow lacks."""
    import polars as pl

    def exportable(kind: Any) -> Any:
        if isinstance(kind, pl.Struct):
            return pl.Struct({field.name: exportable(field.dtype) for field in kind.fields})
        if isinstance(kind, pl.List):
            return pl.List(exportable(kind.inner))
        return pl.String if kind == pl.Null else kind

    def column(cells: Any) -> Table:
        if cells.dtype == pl.Object:
            return _objects(cells.name, cells.to_list())
        return Table.of_stream(cells.cast(exportable(cells.dtype)).to_frame().__arrow_c_stream__())

    return Table([column(cells) for cells in frame.get_columns()])


def _objects(name: str, cells: Any) -> Table:
    """A column of text. Dicts give a column for each key, named as in `item.id`."""
    first = next((cell for cell in cells if spelling(cell)), None)
    if not isinstance(first, dict):
        return Table.of_objects(name, cells, spelling)
    rows = [cell if isinstance(cell, dict) else {} for cell in cells]
    keys = list(dict.fromkeys(key for row in rows for key in row))[:_MAX_KEYS]
    return Table([_objects(f"{name}.{key}", [row.get(key) for row in rows]) for key in keys])


def _column(name: str, cells: Any) -> Table:
    """A Series or an Index."""
    import numpy as np
    import pandas as pd

    array, dtype = cells.array, cells.dtype
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        import pyarrow as pa

        return Table.of_stream(pa.table({name: array.__arrow_array__()}).__arrow_c_stream__())
    if isinstance(array, pd.Categorical):
        labels = _column(name, array.categories)
        return _numbers(name, array.codes.astype(np.int32), array.isna(), labels)
    if isinstance(array, pd.arrays.DatetimeArray):
        instants = array.tz_convert(None) if array.tz else array
        return _numbers(name, instants.to_numpy(), array.isna())
    if dtype.kind == "b":
        labels = Table.of_objects(name, [False, True], spelling)
        return _numbers(name, cells.to_numpy(np.int32, na_value=0), pd.isna(array), labels)
    if dtype.kind in "iuf" and isinstance(dtype, np.dtype):
        return _numbers(name, cells.to_numpy())
    if dtype.kind in "iuf" and hasattr(dtype, "numpy_dtype"):
        return _numbers(name, cells.to_numpy(dtype.numpy_dtype, na_value=0), array.isna())
    objects = np.asarray(array, object)
    table = _objects(name, objects)
    is_text = len(objects) == 0 or isinstance(objects[0], str)
    is_whole = not is_text and pd.api.types.infer_dtype(objects) == "integer"
    return table.typed(name, ["Int64", "UInt64"]) if is_whole else table


def _numbers(name: str, values: Any, missing: Any = None, labels: Table | None = None) -> Table:
    import numpy as np

    values = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
    if values.dtype.kind == "M":
        kind = f"Timestamp({np.datetime_data(values.dtype)[0]})"
    else:
        kind = values.dtype.name.capitalize().replace("Uint", "UInt")
    mask = None if missing is None else np.ascontiguousarray(missing).view(np.uint8)
    return Table.of_numbers(name, kind, values.view(np.uint8), mask, labels)


def entries(matrix: Any) -> Any:
    """A matrix's entries that are not zero, each once, in a matrix of their own."""
    import numpy as np

    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError("a matrix needs a row a user, a column an item, and real numbers")
    own = matrix.tocsr(copy=True)
    own.sum_duplicates()
    own.eliminate_zeros()
    if not np.isfinite(own.data).all():
        raise InputError("the matrix holds NaN or infinity; drop those entries")
    return own.tocoo(copy=False)


def of_matrix(matrix: Any, graded: bool = False) -> Table:
    """`user`, `item` and `value`, and a `grade` of 1 or -1 if `graded` or an entry is negative."""
    import numpy as np

    found = entries(matrix)
    columns = {"user": found.row, "item": found.col, "value": found.data.astype(np.float32)}
    if graded or (found.data < 0).any():
        columns["grade"] = np.sign(found.data).astype(np.int8)
    return Table([_numbers(name, values) for name, values in columns.items()])
