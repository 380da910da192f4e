"""A stand-in for the BPR model of implicit 0.7. Change the import, and keep the program:

    from prefrank.implicit import BayesianPersonalizedRanking

It works without implicit installed.
"""

from ._bpr import BayesianPersonalizedRanking
from ._errors import ModelFitError, ParameterWarning

__all__ = ["BayesianPersonalizedRanking", "ModelFitError", "ParameterWarning"]
