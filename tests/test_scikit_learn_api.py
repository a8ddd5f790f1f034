import pickle

import numpy as np
import pandas as pd
import pytest
from oracles import refit
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import modavg as ma
from modavg import ModelAveragingRegressor as Average
from modavg import RandomEnsembleRegressor as Ensemble

MODELS = [Average(), Average([[0, 1], range(30)]), Ensemble(5, random_state=0)]


@pytest.fixture
def data():
    return ma.draw_data(24, 1 / np.arange(1, 31), 0.2, random_state=0)


@parametrize_with_checks(
    [Average(), Ensemble()],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "Repeats change folds and subsets."
    },
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_pipelines_pickles_and_input_types(model, data):
    X, y = np.round(100 * data[0]), data[1]
    X.flags.writeable = y.flags.writeable = False
    fitted = clone(model).fit(X, y)
    expected = fitted.predict(X)
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).predict(X), expected)
    for same in (X.astype(int), X.astype(np.float32), np.asfortranarray(X), pd.DataFrame(X).add_prefix("c")):
        assert np.allclose(clone(model).set_params(n_jobs=2).fit(same, y).predict(same), expected, atol=1e-6)
    table = pd.DataFrame(fitted.candidate_table())
    assert table["weight"].sum() == pytest.approx(1)
    assert (table["error"] > 0).all()
    grid = {f"{type(model).__name__.lower()}__fit_intercept": [False, True]}
    assert np.isfinite(GridSearchCV(make_pipeline(StandardScaler(), model), grid, cv=2).fit(X, y).best_score_)


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_rows_of_weight_zero_and_the_weights_scale_do_not_matter(model, data, rng):
    (X, y), weight = data, rng.uniform(0.5, 2, 24) * (np.arange(24) % 6 > 0)
    weighted = clone(model).fit(X, np.where(weight > 0, y, 1e6), sample_weight=1000 * weight)
    dropped = clone(model).fit(X[weight > 0], y[weight > 0], sample_weight=weight[weight > 0])
    assert np.allclose(weighted.predict(X), dropped.predict(X), atol=1e-6)


def test_given_weights_average_weighted_refits(data, rng):
    (X, y), weight = data, rng.uniform(0.5, 2, 24)
    candidates = [ma.Candidate([3, 1], range(4, 20)), ma.Candidate(range(30), range(12), ridge=0.1)]
    model = Average(candidates, weights=[0.3, 0.7]).fit(X + 5, y, sample_weight=weight)
    expected = [0.3, 0.7] @ np.array([np.append(*refit(X + 5, y, c, True, weight)) for c in candidates])
    assert np.allclose([*model.coef_, model.intercept_], expected)
    assert not hasattr(model, "prediction_error_")


def test_candidates_by_column_name(data):
    X, y = pd.DataFrame(data[0]).add_prefix("c"), data[1]
    named = Average([ma.Candidate(X.columns[:2]), ["c7", "c3"]]).fit(X, y)
    assert np.array_equal(named.coef_, Average([[0, 1], [7, 3]]).fit(X, y).coef_)
    with pytest.raises(ValueError, match="names 'c99'"):
        Average([["c99"]]).fit(X, y)


def test_errors_name_the_remedy(data):
    X, y = data
    with pytest.raises(ValueError, match="sample_fraction"):
        cross_val_score(Average([ma.Candidate([0], range(24))]), X, y, error_score="raise")
    with pytest.raises(TypeError, match="toarray"):
        Average().fit(sparse.csr_array(X), y)
    with pytest.raises(ValueError, match="imputer"):
        Ensemble().fit(np.where(X > 2, np.nan, X), y)
    with pytest.raises(ValueError, match="give a list of candidates"):
        Average(weights="equal").fit(X, y)


@pytest.mark.parametrize(
    "draw",
    [
        lambda X, y: Ensemble(3).fit(X, y).coef_,
        lambda X, y: ma.random_candidates(*X.shape, 1, 0.5)[0].features,
        lambda X, y: ma.draw_data(5, [1], 1)[1],
        lambda X, y: ma.simulate_statistic(lambda X, y, rng: y, 5, [1], 1, reps=2),
    ],
)
def test_without_a_seed_numpys_global_stream_is_used(draw, data):
    def seeded():
        np.random.seed(0)  # noqa: NPY002
        return draw(*data)

    assert np.array_equal(seeded(), seeded())
    assert not np.array_equal(seeded(), draw(*data))
