"""The calling thread's side of a native call: threads, notices and progress."""

import logging
import operator
import sys
import time
from collections.abc import Callable
from typing import NamedTuple, Self

from ._errors import UsageError
from ._native import printable

MAX_THREADS = 1024
BAR_WIDTH = 20
REDRAW_SECONDS = 0.1

logger = logging.getLogger("prefrank")


class Epoch(NamedTuple):
    """Where a fit stands after an epoch."""

    stage: str
    epoch: int
    epochs: int
    loss: float | None
    validation: float | None


Progress = bool | Callable[[Epoch], object] | None


class Caller:
    """Takes what the work reports. As a context manager, it clears its bar at the end."""

    def __init__(self, threads: int | None = None, progress: Progress = False) -> None:
        self.threads = 0 if threads is None else operator.index(threads)
        if threads is not None and not 1 <= self.threads <= MAX_THREADS:
            raise UsageError(f"`threads` must lie from 1 to {MAX_THREADS}, not {threads}")
        if progress is None:
            progress = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        self.history: list[Epoch] = []
        self._progress = progress
        self._drawn_at = 0.0
        self._drawn_width = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._clear()

    def inform(self, text: str) -> None:
        self._say(logging.INFO, text)

    def notice(self, text: str) -> None:
        self._say(logging.WARNING, text)

    def progress(
        self, stage: str, epoch: int, epochs: int, loss: float | None, validation: float | None
    ) -> None:
        state = Epoch(stage, epoch, epochs, loss, validation)
        self.history.append(state)
        if callable(self._progress):
            self._progress(state)
        elif self._progress and time.monotonic() - self._drawn_at >= REDRAW_SECONDS:
            self._draw(state)

    def _say(self, level: int, text: str) -> None:
        self._clear()
        text = printable(text)
        if logger.hasHandlers():
            logger.log(level, "%s", text)
        elif level >= logger.level and sys.stderr:
            print(text, file=sys.stderr)

    def _draw(self, state: Epoch) -> None:
        bar = "=" * (BAR_WIDTH * state.epoch // max(state.epochs, 1))
        line = f"{printable(state.stage)} [{bar:{BAR_WIDTH}}] {state.epoch}/{state.epochs}"
        for name, value in (("loss", state.loss), ("validation", state.validation)):
            line += "" if value is None else f"  {name} {value:.4f}"
        print(f"\r{line:{self._drawn_width}}", end="", file=sys.stderr, flush=True)
        self._drawn_at, self._drawn_width = time.monotonic(), len(line)

    def _clear(self) -> None:
        if self._drawn_width:
            print(f"\r{'':{self._drawn_width}}\r", end="", file=sys.stderr, flush=True)
            self._drawn_width = 0
