"""The estimator that weighs candidates: its rules, its automatic candidates and its error estimate."""

from modavg.averaging.regressor import ModelAveragingRegressor

__all__ = ["ModelAveragingRegressor"]
