"""Time every feature beside its peer, on one thread: python benchmarks/speed.py DATA_FOLDER [JOB ...]"""

import os
import platform
import resource
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import peers
import scipy
import sklearn
from common import RESULTS, data_sets, save
from problems import large_data, sample
from r_peers import run_in_r
from sklearn.ensemble import BaggingRegressor
from sklearn.linear_model import LinearRegression, Ridge, RidgeCV
from threadpoolctl import threadpool_info, threadpool_limits

import modavg as ma
from modavg.book import experiments
from modavg.book.loading import load
from modavg.book.peers import fit

# (n, p, m, alpha, eta). The last three were added after tuning.
SHAPES = [
    (200, 400, 30, 0.25, 1.0),
    (200, 400, 30, 0.75, 0.6),
    (2000, 1000, 50, 0.3, 1.0),
    (1000, 3000, 20, 1.0, 0.5),
    (300, 10000, 30, 0.2, 1.0),
    (20000, 200, 50, 0.5, 0.5),
    (60, 40, 100, 0.5, 0.8),
    (800, 1500, 15, 0.6, 0.7),
    (5000, 300, 25, 0.9, 0.85),
]

# (n, p). The last six were first timed when the design was final.
LARGE_SHAPES = [
    *[(1000, 10_000), (2000, 2000), (2000, 20_000), (4000, 5000)],
    *[(150, 60_000), (400, 30_000), (700, 3000), (3000, 12_000), (8000, 1200), (30_000, 400)],
]
# Rows, columns, decimals and the writer's options.
FILES = {
    "square": (2500, 2500, 4, {}),
    "decimal commas": (2500, 2500, 4, {"sep": ";", "decimal": ","}),
    "tall": (1_000_000, 6, 4, {}),
    "wide": (100, 60_000, 4, {}),
    "genotypes": (2500, 10_000, 0, {}),
}
PENALTIES = np.logspace(-4, 6, 41)
LARGEST = {
    "ModelAveragingRegressor()": (ma.ModelAveragingRegressor().fit, 10_000, 50_000),
    "RandomEnsembleRegressor()": (ma.RandomEnsembleRegressor().fit, 4000, 4000),
    "estimate_snr": (ma.estimate_snr, 4000, 4000),
}


def seconds(call, budget=0.6):
    """The least of as many runs as fit in the budget, up to nine."""
    times = []
    while sum(times) < budget and len(times) < 9:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def data(n, p):
    return ma.draw_data(n, experiments.decaying(2.0, p), 1.0, random_state=0)


def rows_first(n, p):
    X, y = data(n, p)
    return np.ascontiguousarray(X), y


def row(case, ours, peer=None, theirs=None):
    return {"case": case, "seconds": seconds(ours), "peer": peer, "peer seconds": theirs and seconds(theirs)}


def ensembles(ridge):
    for n, p, m, alpha, eta in SHAPES:
        X, y = rows_first(n, p)
        ours = ma.RandomEnsembleRegressor(m, feature_fraction=alpha, sample_fraction=eta, ridge=ridge, random_state=0)
        member = Ridge(ridge * eta * n, solver="cholesky") if ridge else LinearRegression()
        theirs = BaggingRegressor(member, m, max_features=alpha, max_samples=eta, bootstrap=False, random_state=0)
        yield row(str((n, p, m, alpha, eta)), partial(ours.fit, X, y), "BaggingRegressor", partial(theirs.fit, X, y))


def blas():
    for n, p, m, alpha, eta in SHAPES:
        X, y = rows_first(n, p)
        ours = partial(ma.RandomEnsembleRegressor(m, feature_fraction=alpha, sample_fraction=eta).fit, X, y)
        if seconds(ours) > 0.05:
            yield row(str((n, p, m, alpha, eta)), ours, "BLAS alone", peers.bare_calls(n, p, m, alpha, eta))


def self_tuned():
    peers.ecv_ensemble(*rows_first(30, 10), 10)  # Compile it first.
    for n, p in [(200, 400), (1000, 200), (200, 2000), (80, 30)]:
        X, y = rows_first(n, p)
        yield row(
            str((n, p)), partial(ma.RandomEnsembleRegressor().fit, X, y), "ECV", partial(peers.ecv_ensemble, X, y, 30)
        )


def default():
    for name, X, y in data_sets():
        for method, peer in [("lasso", "LassoCV"), ("ridge", "RidgeCV")]:
            yield row(name, partial(fit, "modavg", X, y), peer, partial(fit, method, X, y))


def large():
    for n, p in LARGE_SHAPES:
        X, y = large_data(n, p)
        ours = row(str((n, p)), partial(fit, "modavg", X, y), "RidgeCV", partial(RidgeCV(PENALTIES).fit, X, y))
        yield ours
        yield ours | {"peer": "cv.glmnet", "peer seconds": run_in_r("cv.glmnet", X, y, [[0]])[0]}


def tall():
    """The steps of a ridge path grow with the condition number."""
    for n, p in [(500, 10), (2000, 30), (1000, 100), (3000, 300), (8000, 600), (50_000, 100)]:
        for kind in ("normal", "badly conditioned"):
            X, y = (values[:n] for values in sample(n, p, kind, p, 1e8)[:2])
            ours, theirs = partial(fit, "modavg", X, y), partial(RidgeCV(PENALTIES).fit, X, y)
            yield row(f"{kind}, {n, p}", ours, "RidgeCV", theirs)


def _cost(name, n, p):
    X, y = large_data(n, p)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    with threadpool_limits(1):
        measured = row(f"{name}, {n, p}", partial(LARGEST[name][0], X, y))
    added = 1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)  # Linux counts kilobytes.
    return measured | {"peak over X": 1 + added / X.nbytes}


def largest():
    """What the limits' messages rest on. Each has its own process, whose peak includes LAPACK's workspace."""
    for name, (_, n, p) in LARGEST.items():
        with ProcessPoolExecutor(1) as process:
            yield process.submit(_cost, name, n, p).result()


def jackknife():
    for n, p in [(200, 100), (500, 100), (5000, 100), (1000, 500), (200, 1000)]:
        (X, y), sizes = rows_first(n, p), np.arange(1, 101) * (p // 100)
        ours = ma.ModelAveragingRegressor(ma.nested_candidates(sizes), weights="jackknife")
        yield row(str((n, p)), partial(ours.fit, X, y), "NumPy loop", partial(peers.jackknife, X, y, sizes))


def figure(number, reps, n_jobs=1):
    run = {"reps": reps, "random_state": 0, "n_jobs": n_jobs}
    if number < 7:
        return experiments.pair_figure(number, 500, [1.0], 1.0, **run)
    eta = 1.0 if number == 7 else 0.6
    return experiments.ensemble_figure(200, 2, eta, [2, 5, 10, 30], experiments.ALPHAS, 3.5, 1.0, **run)


def simulation():
    for number in (5, 6, 7, 8):
        yield row(f"Figure {number}", partial(figure, number, 8), "lstsq loop", partial(peers.figure, number, 8))


def second_core():
    figure(5, 16, n_jobs=2)  # Start the workers first.
    for number, reps in [(5, 128), (6, 128), (7, 32), (8, 32)]:
        yield row(f"Figure {number}", partial(figure, number, reps, 2), "one core", partial(figure, number, reps))


def others():
    """Features that have no peer in Python."""
    for n, p in [(200, 400), (5000, 300), (300, 10000)]:
        (X, y), drawn = rows_first(n, p), ma.random_candidates(n, p, 20, 0.3, random_state=0)
        yield row(f"weights='auto', 20 candidates, {n, p}", partial(ma.ModelAveragingRegressor(drawn).fit, X, y))
        yield row(f"estimate_snr, {n, p}", partial(ma.estimate_snr, X, y))
        yield row(f"summarize_site, {n, p}", partial(ma.summarize_site, X, y, range(p)))
        yield row(
            f"combine_sites, 20 sites, {n, p}", partial(ma.combine_sites, [ma.summarize_site(X, y, range(p))] * 20, p)
        )
        yield row(f"risk_matrix, 20 candidates, {n, p}", partial(ma.risk_matrix, drawn, n, np.ones(p), 1))


def files():
    """The peer only parses: it looks for no summary row, code or copy."""
    rng = np.random.default_rng(0)
    for case, (n, p, digits, options) in FILES.items():
        values = rng.normal(size=(n, p)).round(digits) if digits else rng.integers(3, size=(n, p))
        with TemporaryDirectory() as folder:
            pd.DataFrame(values).add_prefix("x").to_csv(path := Path(folder, "data.csv"), index=False, **options)
            name = f"{case}, {n, p}, {path.stat().st_size / 1e6:.0f} MB"
            yield row(name, partial(load, path, "x0"), "pandas.read_csv", partial(pd.read_csv, path, **options))


def commands():
    folder = Path(__file__).parents[1] / "_build"
    folder.mkdir(exist_ok=True)
    for words in ["run ensemble -o ensemble.html", "run your-data -o report.html", "book -o html"]:
        command = [Path(sys.executable).with_name("modavg"), *words.split()]
        yield row(f"modavg {words}", partial(subprocess.run, command, cwd=folder, check=True, stdout=sys.stderr))


def scale():
    for n, p in [(500, 20_000), (500, 200_000), (100_000, 100), (1_000_000, 100)]:
        X, y = rows_first(n, p)
        models = {
            "ModelAveragingRegressor()": ma.ModelAveragingRegressor(),
            "RandomEnsembleRegressor()": ma.RandomEnsembleRegressor(random_state=0),
            "10 nested candidates": ma.ModelAveragingRegressor(ma.nested_candidates(np.arange(1, 11) * p // 10)),
        }
        for name, model in models.items():
            tracemalloc.start()
            measured = row(f"{name}, {n, p}", partial(model.fit, X, y))
            yield measured | {"peak over X": 1 + tracemalloc.get_traced_memory()[1] / X.nbytes}
            tracemalloc.stop()
    X, y = rows_first(200, 400)
    for m in (100, 1000):
        model = ma.RandomEnsembleRegressor(m, feature_fraction=0.25, sample_fraction=0.8)
        yield row(f"{m} members, (200, 400)", partial(model.fit, X, y))
        yield row(
            f"{m} repeats, (200, 400)", partial(ma.simulate_risk_matrix, [range(100)], 200, np.ones(400), 1, reps=m)
        )


JOBS = {
    "ensemble": partial(ensembles, 0.0),
    "ridge ensemble": partial(ensembles, 0.1),
    "self-tuned": self_tuned,
    "default": default,
    "large": large,
    "tall": tall,
    "jackknife": jackknife,
    "simulation": simulation,
    "second core": second_core,
    "blas": blas,
    "others": others,
    "scale": scale,
    "largest": largest,
    "files": files,
    "commands": commands,
}


def machine():
    # NumPy and SciPy may each bring their own, in either order.
    libraries = [library for library in threadpool_info() if library["user_api"] == "blas"]
    names = {f"{each['internal_api']} {each['version']}, {each.get('architecture')} kernels" for each in libraries}
    return {
        "processor": f"{os.cpu_count()} cores, {platform.machine()}",
        "BLAS": "; ".join(sorted(names)),
        "software": f"Python {platform.python_version()}, NumPy {np.__version__}, SciPy {scipy.__version__}, "
        f"scikit-learn {sklearn.__version__}",
    }


if __name__ == "__main__":
    pd.DataFrame([machine()]).to_csv(RESULTS / "machine.csv", index=False)
    for job in sys.argv[2:] or JOBS:
        with threadpool_limits(1):
            table = pd.DataFrame(JOBS[job]())
        table["ratio"] = table["peer seconds"].astype(float) / table["seconds"]
        save(f"speed_{job.replace(' ', '_').replace('-', '_')}", table.dropna(axis=1, how="all"))
