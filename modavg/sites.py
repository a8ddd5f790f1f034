"""Distributed learning: each site sends its own linear model, and a centre averages the models."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import ArrayLike, NDArray

from modavg import checks
from modavg.averaging.regressor import ModelAveragingRegressor
from modavg.candidates import Candidate, Columns, by_name, column_labels
from modavg.checks import Array, Index

FORMAT_VERSION = 1
# A site loses weight once its error is this many standard errors above the median site's. Closer differences mislead:
# on the real data of benchmarks/sites.py, the site that looks best is often one that missed the hard rows.
STANDARD_ERRORS = 4
# Above this, many sites' pure noise is magnified by more than their signal gains, in layouts like that benchmark's.
MOST_STRETCH = 4


class SiteSummary(NamedTuple):
    """What :func:`summarize_site` returns. The site predicts ``X @ coef + intercept``, with the held-out `error`."""

    features: NDArray
    coef: Array
    x_mean: Array
    x_std: Array
    intercept: float
    error: float
    n: int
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
            raise ValueError(f"This is no summary's text, or it is damaged: {error!r}. Have it sent again.") from None
        raise ValueError(f"This summary has the newer format {version}. Upgrade modavg to read it.")


class Combined(NamedTuple):
    """What :func:`combine_sites` returns: one linear model, each site's weight in it, and any `names` of `coef`."""

    coef: Array
    intercept: float
    weights: Array
    names: tuple[str, ...] | None

    def predict(self, X: ArrayLike) -> Array:
        """Return ``X @ coef + intercept``. Named columns are taken from a data frame, in any order."""
        X = checks.finite("X", by_name(X, self.names) if isinstance(self.names, tuple) else X, 2)
        if X.shape[1] != len(self.coef):
            raise ValueError(f"X has {X.shape[1]} columns, but the model needs all {len(self.coef)}, in order.")
        return X @ self.coef + self.intercept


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
    # Names that the frame has too mean those columns, whatever its order.
    X, y = checks.regression_data(by_name(X, columns) if labels and set(columns) <= set(labels) else X, y)
    if len(columns) != X.shape[1]:
        raise ValueError(f"features must give one position or name for each of the {X.shape[1]} columns of X.")
    model = ModelAveragingRegressor().fit(X, y, groups=groups)
    y_var = np.var(y - y[0], ddof=1)  # The shift gives a constant y exactly 0.
    fit = model.intercept_, model.prediction_error_
    return SiteSummary(columns, model.coef_, X.mean(axis=0), X.std(axis=0), *fit, len(y), y.mean(), y_var)


def _places(sites: list[SiteSummary], p: int | Iterable[str] | None) -> tuple[Index, int, tuple[str, ...] | None]:
    """Where each of the sites' columns goes, one site after another; how many there are in all; and their names."""
    features = [feature for site in sites for feature in site.features.tolist()]
    if len(set(map(type, features))) > 1:
        raise ValueError("Some sites name their columns and others number them. Give features alike at every site.")
    if isinstance(features[0], int):
        least = max(features) + 1
        return np.array(features), checks.count("p, to hold every site's columns,", p or least, least), None
    names = tuple(Candidate(p).features.tolist() if isinstance(p, Iterable) else dict.fromkeys(features))
    place = {name: k for k, name in enumerate(names)}
    if unlisted := set(features) - place.keys():
        raise ValueError(f"A site has the column {min(unlisted)!r}, which p does not list. Add it, or leave out p.")
    return np.array([place[name] for name in features]), len(names), names


def _median_by_rows(values: Array, n: Array) -> float:
    return float(np.quantile(values, 0.5, weights=n, method="inverted_cdf"))


def _convex_weights(sites: list[SiteSummary]) -> Array:
    """By rows, divided by any factor of a site's error that chance cannot explain."""
    n, error, y_var = np.array([(site.n, site.error, site.y_var) for site in sites]).T
    varies = y_var > 0
    # A few rows can be fitted exactly by luck, or happen to vary little. Neither may make the others look bad.
    unexplained = np.maximum(np.divide(error, y_var, out=np.ones(len(n)), where=varies), 1 / n)
    error = unexplained * np.maximum(y_var, _median_by_rows(y_var, n * varies) if varies.any() else 1)
    allowed = _median_by_rows(error, n) * np.exp(STANDARD_ERRORS * np.sqrt(2 / n))
    weights = n * np.minimum(allowed / error, 1)
    return weights / weights.sum()


def _supported(site: SiteSummary) -> float:
    """The multiple of a site's model that its held-out error supports, if its columns are uncorrelated."""
    variance = np.sum((site.coef * site.x_std) ** 2)
    gain = max(site.y_var * (1 + 1 / site.n) - site.error, 0)  # Over predicting the site's mean.
    return 1 - np.clip(variance - gain, 0, site.error) / (2 * variance or 1)


def _free_weights(sites: list[SiteSummary], weights: Array, owner: Index, place: Index) -> Array:
    """One for each coefficient that was sent: `owner` is its site, and `place` its column."""
    supported = np.array([_supported(site) for site in sites])[owner]
    shares = weights[owner] / np.bincount(place, weights[owner])[place]
    x_std = np.bincount(place, shares * np.concatenate([site.x_std for site in sites]))
    effects = supported * np.concatenate([site.coef for site in sites]) * x_std[place]
    # Each site shrank its fit against its own noise. Their mean has less noise, so it gets their variance back.
    stretch = shares @ effects**2 / (np.sum(np.bincount(place, shares * effects) ** 2) or 1)
    return shares * supported * min(stretch, MOST_STRETCH)


def combine_sites(
    summaries: Iterable[SiteSummary], p: int | Iterable[str] | None = None, *, sum_to_one: bool = True
) -> Combined:
    r"""Merge the sites' models into one, :math:`\sum_i w_i f_i(x)`.

    The sites must have different rows of one population, and the same units. See :doc:`/chapters/sites`.

    Parameters
    ----------
    summaries : list of SiteSummary
        From :func:`summarize_site`.
    p : int or sequence of str, optional
        The number of columns in all or, if they are named, the names in the order wanted. By default, the sites' own.
        A column that no site has gets the coefficient 0.
    sum_to_one : bool
        True gives weights of 0 or more that sum to 1, so the error is never above that mean of the sites' errors.
        False is your statement that the columns are uncorrelated. Each is then averaged over the sites that hold it,
        and `weights` has each site's mean weight.

    Returns
    -------
    Combined
        With `coef`, `intercept`, `weights`, `names` and `predict`.

    Examples
    --------
    >>> X, y = draw_data(4000, [1.0, 2.0], 1.0, random_state=0)
    >>> sites = [summarize_site(X[:2000, :1], y[:2000], [0]), summarize_site(X[2000:, 1:], y[2000:], [1])]
    >>> combine_sites(sites, p=3, sum_to_one=False).coef.round()
    array([1., 2., 0.])
    """
    sites = list(summaries)
    if not sites or not all(isinstance(site, SiteSummary) for site in sites):
        raise ValueError("summaries must be a list of one or more results of summarize_site.")
    place, count, names = _places(sites, p)
    owner = np.repeat(np.arange(len(sites)), [len(site.coef) for site in sites])
    weights, coefs = _convex_weights(sites), np.concatenate([site.coef for site in sites])
    if sum_to_one:
        terms, intercept = weights[owner] * coefs, weights @ [site.intercept for site in sites]
    else:
        free = _free_weights(sites, weights, owner, place)
        terms = free * coefs
        # Each term stays with its own site's mean, which one bad cell can make huge.
        intercept = weights @ [site.y_mean for site in sites] - terms @ np.concatenate([site.x_mean for site in sites])
        weights = np.bincount(owner, free) / np.bincount(owner)
    return Combined(np.bincount(place, terms, count).astype(float), float(intercept), weights, names)
