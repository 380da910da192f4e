"""`fit`, `tune` and `compare`."""

import os
import tomllib
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any

from . import _native
from ._caller import Caller, Progress
from ._errors import UsageError
from ._frame import Frame
from ._inputs import Data, FilePath, Source, Tables, source, tables
from ._model import Model
from ._options import encoded, names, over_settings

Settings = FilePath | Mapping[str, Any] | None


def fit(
    log: Data,
    *,
    items: Data = None,
    user_attributes: Data = None,
    settings: Settings = None,
    checkpoint: FilePath | None = None,
    threads: int | None = None,
    progress: Progress = None,
    **options: Any,
) -> Model:
    """Learn a model from a log. With no options, the model and its settings are chosen for you.

    Parameters
    ----------
    log
        One row an event: a path or a list of paths, a pandas or Polars frame, or an Arrow table.
        Or a SciPy sparse matrix with a row a user and a column an item. It is never changed.
    items, user_attributes
        A path or frame of attributes, keyed by id. `item_features` limits the columns learnt from.
    settings
        A TOML file or a mapping of options, as `tune` and `Model.settings` give. Keywords win.
    checkpoint
        A folder to keep checkpoints in. After a kill, the same call goes on from them.
    threads
        How many to use; by default one a core. The model is the same for any number.
    progress
        Whether to draw a bar, by default in a terminal or notebook. Or a function, which gets
        `stage`, `epoch`, `epochs`, `loss` and `validation` as a named tuple.
    **options
        Any long flag of `prefrank fit --help`, with underscores. The usual ones are `user_col`,
        `item_col`, `time_col`, `event_col`, `grades={"click": 1, "book": 3}`, `context`, `model`,
        `effort`, `loss`, `negatives`, `factors`, `epochs`, `learning_rate`, `reg`, `seed` and
        `device="cuda"`.
    """
    inputs = _inputs(log, items, user_attributes, settings, options)
    folder = None if checkpoint is None else os.path.expanduser(checkpoint)
    with Caller(threads, progress) as caller:
        model, (user, item, _) = _native.fit(caller, *inputs, folder)
    return Model(model, {"user": user, "item": item}, caller.history)


def tune(
    log: Data,
    *,
    budget: str | float | timedelta = "5m",
    output: FilePath | None = None,
    items: Data = None,
    user_attributes: Data = None,
    settings: Settings = None,
    threads: int | None = None,
    progress: Progress = None,
    **options: Any,
) -> dict[str, Any]:
    """Search on validation for about `budget` (seconds, or as in "5m"), and return the best
    settings, for `fit(log, **best)`. `output` also gets them as TOML. The rest is as in `fit`."""
    inputs = _inputs(log, items, user_attributes, settings, options)
    duration = str(budget.total_seconds() if isinstance(budget, timedelta) else budget)
    path = None if output is None else os.path.expanduser(output)
    with Caller(threads, progress) as caller:
        return tomllib.loads(_native.tune(caller, *inputs, duration, path))


def compare(
    log: Data,
    *,
    model: str | Iterable[str] | None = None,
    report: FilePath | None = None,
    items: Data = None,
    user_attributes: Data = None,
    settings: Settings = None,
    threads: int | None = None,
    progress: Progress = None,
    **options: Any,
) -> Frame:
    """Split a log, fit each `model`, and return a row for each with its accuracy and time.

    `report` names an .html page of charts and example lists to write; `show` is the column of
    `items` that names items there. `options` are those of `fit`, `split` and `Model.evaluate`.
    """
    page = None if report is None else os.path.expanduser(report)
    if page is not None and not page.lower().endswith((".html", ".htm")):
        raise UsageError("the name of the `report` must end in .html")
    if page is None and options.get("show") is not None:
        raise UsageError("`show` names items in the `report`, which is not asked for")
    options.setdefault("models", names(model) or None)
    inputs = _inputs(log, items, user_attributes, settings, options)
    with Caller(threads, progress) as caller:
        return Frame(_native.compare(caller, *inputs, page))


def _inputs(
    log: Data, items: Data, user_attributes: Data, settings: Settings, options: dict[str, Any]
) -> tuple[Source, Tables, str]:
    given = over_settings(options | {"items": items, "user_attributes": user_attributes}, settings)
    features = names(given.pop("item_features", None))
    attributes = tables(given.pop("items", None), features, given.pop("user_attributes", None))
    return source(log), attributes, encoded(given)
