"""The native steps of a fit, under a name that pickle can find."""

import sys

from .._native import cluster

sys.modules[__name__] = cluster
