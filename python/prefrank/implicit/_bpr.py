"""Training, saving and loading."""

import os
import time
import warnings
from collections.abc import Callable
from typing import IO, Any, Self

import numpy as np
from numpy.typing import DTypeLike

from .. import _native
from .._caller import Caller
from .._errors import DivergedError
from .._model import as_arrays
from ._arrays import EMPTY, Array, Matrix, history_keys, pattern, singles, without_zeros
from ._errors import ModelFitError, ParameterWarning
from ._factors import Factors
from ._tables import owning

# implicit's rate is constant. Ours falls to 0, and uniform negatives pull less than popular ones,
# so it starts higher; but a boost past the safe rate can make training diverge.
RATE_BOOST, SAFE_RATE = 10, 0.1
SETTINGS = (
    "factors",
    "learning_rate",
    "regularization",
    "iterations",
    "num_threads",
    "verify_negative_samples",
    "random_state",
)

Callback = Callable[[int, float, int, int], object]
File = str | os.PathLike[str] | IO[bytes]


class BayesianPersonalizedRanking(Factors):
    """Matrix factorisation by Bayesian Personalized Ranking, with the interface of implicit's.

    Parameters
    ----------
    factors
        The length of a vector. The factor arrays have one more column, for the item's bias.
    learning_rate
        On the scale of implicit's. Steps start at ten times this, though not above 0.1 unless it
        is, and fall to 0.
    regularization
        The weight of the vectors' squared lengths in the loss.
    dtype
        The type of the factor arrays and scores. Arithmetic is in float32 either way.
    iterations
        The number of epochs.
    use_gpu
        Must be false. A number in its place is `num_threads`, as in `implicit.cpu.bpr`.
    num_threads
        0 is one a core. The factors are the same for any number.
    verify_negative_samples
        Negatives are always verified, at next to no cost; `False` gets a warning.
    random_state
        A seed, a NumPy generator, or `None` for different draws each time.
    """

    def __init__(
        self,
        factors: int = 100,
        learning_rate: float = 0.01,
        regularization: float = 0.01,
        dtype: DTypeLike = np.float32,
        iterations: int = 100,
        *later: Any,
        use_gpu: bool = False,
        num_threads: int = 0,
        verify_negative_samples: bool = True,
        random_state: int | np.random.Generator | np.random.RandomState | None = None,
    ) -> None:
        if later:
            # The class of `implicit.cpu.bpr` has no `use_gpu`, so its sixth is a count of threads.
            is_gpu_flag = later[0] is None or isinstance(later[0], bool | np.bool_)
            given: tuple[Any, ...] = later if is_gpu_flag else (use_gpu, *later)
            named: tuple[Any, ...] = use_gpu, num_threads, verify_negative_samples, random_state
            use_gpu, num_threads, verify_negative_samples, random_state = (
                *given,
                *named[len(given) :],
            )
        if use_gpu:
            raise ValueError("this class trains on the CPU only; give use_gpu=False")
        super().__init__(num_threads)
        self.factors = factors
        self.learning_rate = learning_rate
        self.regularization = regularization
        self.dtype = np.dtype(dtype)
        self.iterations = iterations
        self.verify_negative_samples = verify_negative_samples
        self.random_state = random_state

    def fit(
        self, user_items: Matrix, show_progress: bool = True, callback: Callback | None = None
    ) -> None:
        """Learn from a CSR matrix with a row a user and a column an item, in which every entry that
        is not zero is a liking. Factors that the model already has are the start.

        `callback(epoch, seconds, correct, skipped)` runs after each epoch, and sees that epoch's
        factors. `correct` is estimated from a sample, and `skipped` is 0.
        """
        liked = without_zeros(_as_csr(user_items))
        if not self.verify_negative_samples:
            warnings.warn("negatives are always verified", ParameterWarning, stacklevel=2)
        if self.factors < 1 or self.iterations < 0:
            raise ValueError("`factors` must be at least 1, and `iterations` at least 0")
        start = self._start(liked.shape)
        rate = max(min(RATE_BOOST * self.learning_rate, SAFE_RATE), self.learning_rate)
        settings = self.iterations, rate, self.regularization, _seed(self.random_state)
        self._history_keys = history_keys(liked)
        with _Epochs(self, liked.nnz, show_progress, callback) as caller:
            watched = callback is not None
            try:
                fitted = _native.fit_matrix(
                    caller, pattern(liked), liked.shape[1], start, settings, watched
                )
            except DivergedError as error:
                raise ModelFitError("training diverged; lower `learning_rate`") from error
        self._take(fitted)

    def save(self, fileobj_or_path: File) -> None:
        """Write an .npz file, which implicit's class can load too."""
        names = (*SETTINGS, "user_factors", "item_factors", "_history_keys")
        fields: dict[str, Any] = {name: getattr(self, name) for name in names}
        if not isinstance(self.random_state, int | np.integer):
            # A generator would need pickle to load.
            del fields["random_state"]
        fields = {name: value for name, value in fields.items() if value is not None}
        np.savez(fileobj_or_path, dtype=self.dtype.name, **fields)

    @classmethod
    def load(cls, fileobj_or_path: File) -> Self:
        """Read a file that this class, or implicit's, saved."""
        file = fileobj_or_path
        if isinstance(file, str | os.PathLike) and not os.fspath(file).endswith(".npz"):
            file = f"{os.fspath(file)}.npz"
        with np.load(file, allow_pickle=False) as fields:
            given = {name: fields[name].item() for name in (*SETTINGS, "dtype") if name in fields}
            model = cls(**given)
            model._users = owning(fields.get("user_factors"))
            model._items = owning(fields.get("item_factors"))
            model._history_keys = fields.get("_history_keys")
        return model

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={getattr(self, name)!r}" for name in SETTINGS[:4])
        return f"{type(self).__name__}({settings})"

    def _start(self, shape: tuple[int, int]) -> tuple[int, Array, Array, Array]:
        users, items = self.user_factors, self.item_factors
        for table, rows in zip((users, items), shape, strict=True):
            if table is not None and table.shape != (rows, self.factors + 1):
                raise ValueError(
                    f"factors of shape {table.shape} do not fit a matrix of shape {shape} with "
                    f"{self.factors} factors; set user_factors and item_factors to None first"
                )
        return (
            self.factors,
            EMPTY if users is None else singles(users[:, :-1]),
            EMPTY if items is None else singles(items[:, :-1]),
            EMPTY if items is None else singles(items[:, -1]),
        )

    def _take(self, vectors: tuple[int, bytearray, bytearray, bytearray]) -> None:
        users, items, bias = as_arrays(*vectors)
        ones = np.ones((len(users), 1), np.float32)
        self.user_factors = np.hstack((users, ones), dtype=self.dtype)
        self.item_factors = np.hstack((items, bias[:, None]), dtype=self.dtype)


class _Epochs(Caller):
    """Hands each epoch's factors to the model, and then calls back."""

    def __init__(
        self, model: BayesianPersonalizedRanking, positives: int, bar: bool, then: Callback | None
    ) -> None:
        super().__init__(model._threads or None, bool(bar))
        self._model, self._positives, self._then = model, positives, then
        self._started = time.perf_counter()

    def epoch(
        self, number: int, vectors: tuple[int, bytearray, bytearray, bytearray], share: float
    ) -> None:
        seconds = time.perf_counter() - self._started
        self._model._take(vectors)
        if self._then is not None:
            self._then(number, seconds, round(share * self._positives), 0)
        self._started = time.perf_counter()


def _as_csr(matrix: Matrix) -> Matrix:
    if not hasattr(matrix, "tocsr"):
        raise TypeError(f"`user_items` must be a SciPy sparse matrix, not {type(matrix).__name__}")
    if matrix.format != "csr":
        message = f"a {type(matrix).__name__} was converted; a CSR matrix would save that time"
        warnings.warn(message, ParameterWarning, stacklevel=3)
    return matrix.tocsr()


def _seed(state: int | np.random.Generator | np.random.RandomState | None) -> int:
    if isinstance(state, np.random.RandomState):
        return int(state.randint(2**31 - 1))
    return int(np.random.default_rng(state).integers(2**63))
