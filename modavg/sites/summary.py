"""What a site sends: its own model, as an object and as JSON."""

import json
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import ArrayLike, NDArray

from modavg import checks
from modavg.averaging.regressor import ModelAveragingRegressor
from modavg.candidates import Candidate, Columns, by_name, check_label_order, column_labels
from modavg.checks import Array
from modavg.rows.structure import find_rows

FORMAT_VERSION = 1


class SiteSummary(NamedTuple):
    """What :func:`summarize_site` returns. The site predicts ``X @ coef + intercept``, with the held-out `error`.

    Its `n` rows are `worth` so many independent ones.
    """

    features: NDArray
    coef: Array
    x_mean: Array
    x_std: Array
    intercept: float
    error: float
    n: int
    worth: float
    y_mean: float
    y_var: float

    def _document(self) -> dict[str, object]:
        fields = {name: np.asarray(value).tolist() for name, value in self._asdict().items()}
        return {"version": FORMAT_VERSION, "checksum": crc32(json.dumps(fields).encode()), **fields}

    def to_json(self) -> str:
        """Text for a file or a message, with a format version and a checksum."""
        return json.dumps(self._document())

    @classmethod
    def from_json(cls, text: str | bytes) -> "SiteSummary":
        """Read what :meth:`to_json` wrote."""
        try:
            saved = json.loads(text)
            if (version := saved["version"]) <= FORMAT_VERSION:
                numbers: dict[str, Any] = {name: checks.finite(name, saved[name])[()] for name in cls._fields[1:]}
                summary = cls(Candidate(saved["features"]).features, **numbers | {"n": saved["n"]})
                if summary._document() != saved:
                    raise ValueError("its numbers do not match its checksum")
                return summary
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"Pass a summary's whole text. This is none, or it is damaged: {error!r}.") from None
        raise ValueError(f"This summary has the newer format {version}. Upgrade modavg to read it.")


def summarize_site(
    X: ArrayLike, y: ArrayLike, features: Columns | None = None, *, groups: ArrayLike | None = None
) -> SiteSummary:
    """Fit the default :class:`ModelAveragingRegressor` to one site's data, and describe the fit.

    This is the distributed use that the paper's Section 1 suggests; see :doc:`/chapters/sites`. A summary is
    **not private**: it can determine every row.

    Parameters
    ----------
    X : array or data frame of shape (n_i, p_i)
        This site's rows and columns only.
    y : array of shape (n_i,)
        Its response.
    features : sequence of int or of str, optional
        For each column of `X`, the position or the name that all sites know it by. By default, a data frame's names.
    groups : array of shape (n_i,), optional
        Labels of rows that belong together, as in the estimator's `fit`.

    Examples
    --------
    >>> summary = summarize_site(*draw_data(200, [2.0], 0.01, random_state=0), features=["dose"])
    >>> SiteSummary.from_json(summary.to_json()).coef.round(1)
    array([2.])
    """
    labels = [str(label) for label in column_labels(X)]
    columns = Candidate(labels if features is None else features).features
    if labels and set(columns) <= set(labels):
        X = by_name(X, columns)
    check_label_order(X, columns.tolist())
    X, y = checks.regression_data(X, y)
    if len(columns) != X.shape[1] or isinstance(features, set):
        raise ValueError(f"features must list a position or name for each of the {X.shape[1]} columns of X, in order.")
    model = ModelAveragingRegressor().fit(X, y, groups=groups)
    worth = len(y) * find_rows(X, y, None if groups is None else np.ravel(groups)).share
    x_std, y_var = np.std(X - X[0], axis=0), np.var(y - y[0], ddof=1)  # The shift gives a constant exactly 0.
    intercept, error = model.intercept_, model.prediction_error_
    return SiteSummary(columns, model.coef_, X.mean(axis=0), x_std, intercept, error, len(y), worth, y.mean(), y_var)
