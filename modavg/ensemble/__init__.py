"""The random ensemble, and the choice of its subset sizes."""

from modavg.ensemble.regressor import RandomEnsembleRegressor

__all__ = ["RandomEnsembleRegressor"]
