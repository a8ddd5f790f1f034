"""What users stored with a release must open whole. Commit 3af3621 wrote the files in stored/: never regenerate them.

The pickle holds `X`, `y` and, for each estimator, what it predicted and listed then. The notebook is the output of
``modavg run quick-start -p n 20 -p p 12``, named .json so that nbval does not execute it.
"""

import pickle
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pytest
from sklearn.base import clone

import modavg

STORED = Path(__file__).with_name("stored")

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@pytest.mark.filterwarnings("ignore:The paper's moment estimates")
def test_estimators_of_format_1_predict_the_same_and_can_be_saved_and_fitted_again():
    stored = pickle.loads((STORED / "estimators-1.pickle").read_bytes())
    X, y = stored["X"], stored["y"]
    assert len(stored["cases"]) == 9
    for case in stored["cases"].values():
        model = pickle.loads(pickle.dumps(case["model"]))
        assert model.predict(X) == pytest.approx(case["predicted"], rel=1e-12)
        np.testing.assert_equal(model.candidate_table(), case["table"])
        assert clone(model).fit(X, y).score(X, y) > 0.5


def test_a_pickle_opens_before_modavg_is_imported():
    script = "import pickle, sys; pickle.loads(b'cmodavg.library\\nMember\\n.'); pickle.load(sys.stdin.buffer)"
    subprocess.run([sys.executable, "-c", script], input=(STORED / "estimators-1.pickle").read_bytes(), check=True)


def test_results_of_format_1_are_the_numbers_that_the_notebook_printed():
    from modavg.book.runs import results

    path = STORED / "notebook-1.json"
    tables = results(path)
    outputs = [output for cell in nbformat.read(path, 4).cells for output in cell.get("outputs", [])]
    printed = outputs[0].data["text/plain"].splitlines()[-1].split()
    assert tables["errors"].iloc[0].tolist() == pytest.approx(list(map(float, printed)), rel=1e-3)
    assert list(tables) == ["errors", "learned", "own"]
    assert tables["own"]["size"].tolist() == [2, 10, 12]


@pytest.mark.parametrize(
    "name", ["risk.Risk", "risk.Ensemble", "simulate.Estimate", "sites.Combined", "snr.SNREstimate"]
)
def test_result_types_are_found_where_the_release_kept_them(name):
    module, kind = name.split(".")
    assert pickle.loads(f"cmodavg.{module}\n{kind}\n.".encode()) is getattr(modavg, kind)
