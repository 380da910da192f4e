"""implicit's own classes where it is installed, so that a program's handlers still catch them."""

__all__ = ["ModelFitError", "ParameterWarning"]

try:
    from implicit.recommender_base import ModelFitError
    from implicit.utils import ParameterWarning
except ImportError:

    class ModelFitError(Exception):  # type: ignore[no-redef]
        """Training left the finite numbers."""

    class ParameterWarning(Warning):  # type: ignore[no-redef]
        """An argument was usable, but not as it came."""
