"""The verbs that need no model."""

import os
from typing import Any

from . import _native
from ._caller import Caller
from ._columns import entries, spelling
from ._errors import UsageError
from ._frame import Frame
from ._inputs import Data, FilePath, Id, is_frame, is_matrix, source
from ._model import Model, load
from ._options import encoded


def inspect(
    log: Data, *, session: Id | None = None, threads: int | None = None, **options: Any
) -> Frame:
    """Show how a log is read, as `name, value`: roles, counts, time span and what looks wrong.

    `session` also lists the items, best first, of the sessions with that session, list or user id.
    `options` are those of `fit` that say how a log is read.

    Given a model or its file, it is `Model.inspect`.
    """
    if isinstance(log, str | os.PathLike) and _native.Model.is_model_file(os.path.expanduser(log)):
        log = load(log)
    if isinstance(log, Model):
        if options or session is not None:
            raise UsageError("options apply to a log, and this is a model")
        return log.inspect()
    wanted = None if session is None else spelling(session)
    return Frame(_native.inspect(Caller(threads), source(log), wanted, encoded(options)))


def experiment(log: Data, *, threads: int | None = None, **options: Any) -> Frame:
    """Judge an A/B test, as `variant, metric, value, low, high` for `a`, `b` and `difference`.

    `log` is an event store, or any log with a `variant` column. `options` are the flags of
    `prefrank experiment --help`, such as `looks`, `lift` and `weight_col`.
    """
    return Frame(_native.experiment(Caller(threads), source(log), encoded(options)))


def split(
    log: Data,
    output: FilePath | None = None,
    *,
    by: str | None = None,
    test_share: float | None = None,
    seed: int | None = None,
    threads: int | None = None,
    **options: Any,
) -> tuple[Data, Data]:
    """Split a log into a training and a test part, of the kind that went in.

    Files are split into the folder `output`, and the two paths come back. `by` is "time", "last"
    (each user's last positive) or "random"; by default it is what `fit` would validate by.
    `test_share` is 0.2 by default. Rows that reading skips are in neither part.
    """
    caller = Caller(threads)
    given = encoded(options | {"by": by, "test_share": test_share, "seed": seed})
    is_polars = is_frame(log, "polars")
    if hasattr(log, "__arrow_c_stream__") and not (is_polars or is_frame(log, "pandas")):
        import pyarrow as pa

        # A stream may be good for one reading only.
        log = pa.table(log)
    read = source(log)
    if isinstance(read, list):
        if output is None:
            raise UsageError("to split files, give the folder to write into as `output`")
        train, test = _native.split_files(caller, read, os.path.expanduser(output), given)
        return train, test
    if output is not None:
        raise UsageError("`output` is for files; the parts of a frame or matrix are returned")

    import numpy as np

    def part(numbers: bytearray) -> Data:
        rows = np.frombuffer(numbers, np.int64)
        if is_matrix(log):
            found = entries(log)
            cells = found.data[rows], (found.row[rows], found.col[rows])
            return type(found)(cells, shape=log.shape).asformat(log.format)
        return log[rows] if is_polars else log.take(rows)

    train_rows, test_rows = _native.split_rows(caller, read, given)
    return part(train_rows), part(test_rows)
