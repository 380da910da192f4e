"""Personal rankings from what people did, by Bayesian Personalized Ranking and what grew from it.

    model = prefrank.fit(events, grades={"click": 1, "book": 3})
    model.recommend(users=["u1", "u2"], k=10).to_pandas()

Verbs are the commands of `prefrank`, and options are its long flags with underscores.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._command import demo, serve
from ._errors import (
    DeviceError,
    DivergedError,
    Error,
    InputError,
    InternalError,
    ModelFileError,
    UsageError,
)
from ._frame import Frame
from ._logs import experiment, inspect, split
from ._model import Model, Vectors, load
from ._native import VERSION
from ._training import compare, fit, tune

__version__ = VERSION

__all__ = [
    "DeviceError",
    "DivergedError",
    "Error",
    "Frame",
    "InputError",
    "InternalError",
    "Model",
    "ModelFileError",
    "UsageError",
    "Vectors",
    "compare",
    "demo",
    "experiment",
    "fit",
    "inspect",
    "load",
    "serve",
    "split",
    "tune",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """`prefrank.dask` is imported at its first use, since it needs Dask."""
        if name != "dask":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module(".dask", __name__)
