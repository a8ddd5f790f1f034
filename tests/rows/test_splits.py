"""Groups and `cv`, through the estimators."""

import pickle

import numpy as np
import pytest
from oracles import refit
from sklearn import config_context
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, LeaveOneGroupOut, TimeSeriesSplit, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import modavg as ma
from modavg import ModelAveragingRegressor as Average
from modavg import RandomEnsembleRegressor as Ensemble

GIVEN = [*ma.nested_candidates([0, 3, 10, 80]), ma.Candidate(range(80), ridge=1.0)]
MODELS = {
    "default": Average(),
    "given": Average(GIVEN),
    "jackknife": Average(GIVEN, weights="jackknife"),
    "own rule": Average(GIVEN, weights=ma.jackknife_criterion),
    "ensemble": Ensemble(random_state=0),
}
each_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


def relatives(scatter):
    """Twenty groups of three rows, in any order. Nothing predicts y, which has the variance 1, but a relative."""
    rng = np.random.default_rng(1)  # With 0, the default folds would happen to follow the groups.
    groups, y = rng.permutation(np.arange(60) % 20), rng.normal(size=20)
    X = rng.normal(size=(20, 80))[groups] + scatter * rng.normal(size=(60, 80))
    return X, y[groups] / y.std() + 0.1 * rng.normal(size=60), groups


def by_refits(X, y, candidates, weights, splits, sample_weight):
    squares, mass = 0, 0
    for train, test in splits:
        fits = [refit(X, y, c, True, sample_weight, without=np.setdiff1d(range(len(y)), train)) for c in candidates]
        predicted = weights @ [X[test] @ coef + intercept for coef, intercept in fits]
        squares, mass = squares + sample_weight[test] @ (predicted - y[test]) ** 2, mass + sample_weight[test].sum()
    return squares / mass


@each_model
def test_replicates_are_found_shown_and_can_be_overruled(model):
    X, y, groups = relatives(0.05)
    found, declared = clone(model).fit(X, y), clone(model).fit(X, y, groups=groups)
    assert np.array_equal(found.groups_[:, None] == found.groups_, groups[:, None] == groups)
    assert found.coef_ == pytest.approx(declared.coef_)
    assert found.prediction_error_ > 0.7
    overruled = clone(model).set_params(rows="independent").fit(X, y)
    assert overruled.groups_ is None
    assert overruled.prediction_error_ < 0.2


@each_model
def test_declared_families_are_held_out_whole(model):
    X, y, groups = relatives(0.7)
    assert clone(model).set_params(rows="independent").fit(X, y).prediction_error_ < 0.6
    assert clone(model).fit(X, y, groups=[f"plot {k}" for k in groups]).prediction_error_ > 0.7


@pytest.mark.parametrize(
    "model",
    [
        Average(GIVEN, weights="equal", estimate_error=True),
        Ensemble(3, feature_fraction=0.2, sample_fraction=0.7, estimate_error=True, random_state=0),
    ],
)
def test_the_error_is_that_of_refits_without_each_group(model, rng):
    (X, y, groups), weight = relatives(0.7), rng.uniform(0.5, 2, 60)
    model.fit(X, y, weight, groups)
    splits = LeaveOneGroupOut().split(X, y, groups)
    assert model.prediction_error_ == pytest.approx(by_refits(X, y, model.candidates_, model.weights_, splits, weight))


@pytest.mark.parametrize("cv", [KFold(4), TimeSeriesSplit(3, gap=2), GroupKFold(5)], ids=str)
def test_given_candidates_follow_the_splitter(cv, rng):
    (X, y, groups), weight = relatives(0.7), rng.uniform(0.5, 2, 60)
    groups = groups if isinstance(cv, GroupKFold) else None
    model = Average(GIVEN, weights="equal", cv=cv, estimate_error=True).fit(X, y, weight, groups)
    expected = by_refits(X, y, GIVEN, model.weights_, cv.split(X, y, groups), weight)
    assert model.prediction_error_ == pytest.approx(expected)


@pytest.mark.parametrize("model", [Average(cv=GroupKFold(4)), Average(GIVEN), Ensemble(random_state=0)])
def test_groups_are_routed_through_pipelines_and_searches(model):
    X, y, groups = relatives(0.7)
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(StandardScaler(), model)
        runs = cross_validate(pipeline, X, y, cv=GroupKFold(2), params={"groups": groups}, return_estimator=True)
        search = GridSearchCV(model, {"fit_intercept": [True]}, cv=GroupKFold(2)).fit(X, y, groups=groups)
    assert [len(set(fitted[-1].groups_)) for fitted in runs["estimator"]] == [10, 10]
    assert len(set(search.best_estimator_.groups_)) == 20


@pytest.mark.parametrize("candidates", ["auto", GIVEN], ids=["default", "given"])
def test_a_generator_of_splits_survives_and_none_is_five_shuffled_folds(candidates):
    X, y = ma.draw_data(40, 1 / np.arange(1, 81), 1.0, random_state=0)
    model = Average(candidates, cv=KFold(4).split(X)).fit(X, y)
    expected = Average(candidates, cv=KFold(4)).fit(X, y).coef_
    for copy in (model, clone(model), pickle.loads(pickle.dumps(model))):
        assert copy.fit(X, y).coef_ == pytest.approx(expected)
    assert Average(candidates, cv=None).fit(X, y).coef_ == pytest.approx(Average(candidates, cv=5).fit(X, y).coef_)


@pytest.mark.parametrize("options", [{"cv": TimeSeriesSplit(5)}, {"cv": KFold(3)}, {"rows": "series"}], ids=str)
def test_the_model_learns_from_the_newest_rows(options, rng):
    X = np.column_stack([np.arange(300) >= 260, rng.normal(size=(300, 9))])
    y = X @ np.r_[5, 1 / np.arange(1, 10)] + rng.normal(size=300)
    assert Average(**options).fit(X, y).coef_[0] == pytest.approx(5, abs=0.7)


def test_one_repeated_row_hardly_changes_the_model_or_its_promise():
    X, y = ma.draw_data(60, 1 / np.arange(1, 81), 1.0, random_state=0)
    plain, again = Average(GIVEN).fit(X, y), Average(GIVEN).fit(np.vstack([X, X[:1]]), np.append(y, y[0]))
    assert again.groups_[-1] == 0
    assert again.prediction_error_ == pytest.approx(plain.prediction_error_, rel=0.01)


def test_many_replicates_get_a_promise_from_held_out_samples():
    X, y, groups = relatives(0.05)
    model = Average(GIVEN).fit(X, y)
    held_out = by_refits(X, y, GIVEN, model.weights_, LeaveOneGroupOut().split(X, y, groups), np.ones(60))
    jackknife = Average(GIVEN, weights="jackknife").fit(X, y).prediction_error_
    assert model.prediction_error_ == pytest.approx(max(held_out, jackknife))


def test_declared_groups_of_unlike_rows_are_not_averaged_into_one():
    X, y = ma.draw_data(60, 1 / np.arange(1, 81), 1.0, random_state=0)
    auto, jackknife = (Average(GIVEN, weights=w).fit(X, y, groups=np.arange(60) // 10) for w in ("auto", "jackknife"))
    assert auto.weights_ == pytest.approx(jackknife.weights_)


@each_model
def test_rows_of_weight_zero_change_nothing(model, rng):
    X, y, _ = relatives(0.05)
    padded = clone(model).fit(np.vstack([X, X[:5]]), np.append(y, y[:5] + 9), np.arange(65) < 60)
    assert padded.groups_[60:].tolist() == [-1] * 5
    assert padded.coef_ == pytest.approx(clone(model).fit(X, y).coef_)


@pytest.mark.parametrize("candidates", ["auto", GIVEN], ids=["default", "given"])
@pytest.mark.parametrize(
    ("message", "options", "groups"),
    [
        ("cv, if not 'auto'", {"cv": "junk"}, None),
        ("cv, if not 'auto'", {"cv": 1}, None),
        ("rows must be one of", {"rows": "time"}, None),
        ("two or more splits", {"cv": [(range(60), range(5))] * 2}, None),
        ("positions among the 60 rows", {"cv": [(range(10), [99])] * 2}, None),
        ("both sides of a split", {"cv": KFold(3)}, np.arange(60) % 20),
        ("groups", {"cv": GroupKFold(3)}, None),
        ("one label for each of the 60 rows", {}, range(59)),
        ("one label only", {}, np.ones(60)),
        ("missing labels", {}, [np.nan, *range(59)]),
        ("missing labels", {}, [None, *"a" * 59]),
        ("no rows to train on", {"rows": "series"}, np.arange(60) % 2),
    ],
)
def test_what_cannot_be_honoured_is_refused(candidates, message, options, groups):
    X, y, _ = relatives(0.7)
    with pytest.raises(ValueError, match=message):
        Average(candidates, **options).fit(X, y, groups=groups)


def test_a_split_whose_held_out_rows_all_weigh_nothing_is_skipped():
    X, y, groups = relatives(0.7)
    model, kept = Average(cv=LeaveOneGroupOut()), groups > 0
    assert model.fit(X, y, kept, groups).coef_ == pytest.approx(model.fit(X[kept], y[kept], groups=groups[kept]).coef_)
