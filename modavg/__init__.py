"""Model averaging for linear regression, after Ando and Komaki (2023).

A weighted average of linear fits has risk ``w'Hw``. The theorems give ``H`` from the truth, the
simulator measures it, each weight rule estimates it from data, and one solver turns it into weights.
"""

from modavg.averaging import ModelAveragingRegressor
from modavg.candidates import Candidate, nested_candidates, random_candidates
from modavg.criteria import jackknife_criterion, mallows_criterion, plugin_criterion, posterior_criterion
from modavg.ensemble import RandomEnsembleRegressor
from modavg.risk import ensemble_risk, optimal_ensemble, pair_risk, risk_matrix, risk_parts
from modavg.simulate import draw_data, simulate_risk_matrix, simulate_statistic
from modavg.sites import combine_sites, summarize_site
from modavg.snr import estimate_snr
from modavg.solvers import fit_candidates
from modavg.weights import optimal_weights, stationary_weights

__all__ = [
    "Candidate",
    "ModelAveragingRegressor",
    "RandomEnsembleRegressor",
    "combine_sites",
    "draw_data",
    "ensemble_risk",
    "estimate_snr",
    "fit_candidates",
    "jackknife_criterion",
    "mallows_criterion",
    "nested_candidates",
    "optimal_ensemble",
    "optimal_weights",
    "pair_risk",
    "plugin_criterion",
    "posterior_criterion",
    "random_candidates",
    "risk_matrix",
    "risk_parts",
    "simulate_risk_matrix",
    "simulate_statistic",
    "stationary_weights",
    "summarize_site",
]
