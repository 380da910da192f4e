"""Result tables."""

import html
import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from ._caller import Caller
from ._columns import spelling
from ._inputs import FilePath
from ._native import Table, printable

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

SHOWN_ROWS = 20


class Frame:
    """A result. It exports an Arrow stream, which pyarrow, Polars and DuckDB read without a copy.

    `frame["item"]` is a column as a list, and `len(frame)` the number of rows.
    """

    def __init__(self, table: Table) -> None:
        self._table = table

    @property
    def columns(self) -> list[str]:
        """The columns' names."""
        return [name for name, _ in self._table.schema()]

    def to_pandas(self) -> "pandas.DataFrame":
        """The rows as a pandas frame."""
        import pandas as pd

        try:
            return self.to_arrow().to_pandas()
        except ImportError:
            columns = {}
            for name, kind in self._table.schema():
                cells = self[name]
                is_plain = "Utf8" not in kind and ("Float" in kind or None not in cells)
                columns[name] = pd.Series(cells, dtype=kind.lower() if is_plain else None)
            return pd.DataFrame(columns)

    def to_polars(self) -> "polars.DataFrame":
        """The rows as a Polars frame."""
        import polars as pl

        return pl.DataFrame(self)

    def to_arrow(self) -> "pyarrow.Table":
        """The rows as a pyarrow table."""
        import pyarrow as pa

        return pa.table(self)

    def to_dict(self) -> dict[str, list[Any]]:
        """Each column as a list, with `None` for a missing cell."""
        return {name: self[name] for name in self.columns}

    def rows(self) -> list[dict[str, Any]]:
        """Each row as a dict."""
        names = self.columns
        return [dict(zip(names, row, strict=True)) for row in self._first(len(self))]

    def save(self, path: FilePath) -> None:
        """Write a .csv, .tsv, .json, .jsonl or .parquet file, as the command line's `-o` does."""
        self._table.save(Caller(), os.path.expanduser(path))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._table.stream()

    def __len__(self) -> int:
        return len(self._table)

    def __getitem__(self, name: str) -> list[Any]:
        if name not in self.columns:
            raise KeyError(f"there is no column {name!r}; the columns are {self.columns}")
        return self._table.cells(self.columns.index(name), len(self))

    # Without this, Python would iterate by `frame[0]`.
    __iter__ = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Frame) and self.to_dict() == other.to_dict()

    def __reduce__(self) -> tuple[Any, ...]:
        return of_cells, (self._table.schema(), list(self.to_dict().values()))

    def __repr__(self) -> str:
        rows = [[printable(cell) for cell in row] for row in self._shown()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        sides = ["<" if "Utf8" in kind else ">" for _, kind in self._table.schema()]
        layout = "  ".join(f"{{:{side}{width}}}" for side, width in zip(sides, widths, strict=True))
        return "\n".join([*(layout.format(*row).rstrip() for row in rows), self._size()])

    def _repr_html_(self) -> str:
        def line(tag: str, row: list[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in row)}</tr>"

        names, *rows = self._shown()
        body = "".join(line("td", row) for row in rows)
        return f"<table><thead>{line('th', names)}</thead>{body}</table><p>{self._size()}</p>"

    def _first(self, rows: int) -> Iterable[tuple[Any, ...]]:
        return zip(*(self._table.cells(at, rows) for at in range(len(self.columns))), strict=True)

    def _shown(self) -> list[list[str]]:
        def text(cell: object) -> str:
            return f"{cell:.4f}" if isinstance(cell, float) else spelling(cell)

        return [self.columns, *([text(cell) for cell in row] for row in self._first(SHOWN_ROWS))]

    def _size(self) -> str:
        shown = f"the first {SHOWN_ROWS} of " if len(self) > SHOWN_ROWS else ""
        return f"[{shown}{len(self)} row{'s' * (len(self) != 1)}]"


def of_cells(schema: Sequence[tuple[str, str]], columns: Sequence[Sequence[object]]) -> Frame:
    tables = [
        Table.of_objects(name, cells, spelling).typed(name, [kind])
        for (name, kind), cells in zip(schema, columns, strict=True)
    ]
    return Frame(Table(tables))
