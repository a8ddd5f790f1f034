"""Five-fold test error of the default estimator beside its peers: python benchmarks/real_data.py DATA_FOLDER"""

from common import data_sets, save
from joblib import Memory, Parallel, delayed

from modavg.book.peers import PEERS, held_out

SEEDS = [0, 1, 2]
# The peers take minutes and do not change with modavg. Delete this folder after upgrading scikit-learn.
cached = Memory(".benchmark_cache", verbose=0).cache(held_out)


def measure(name, X, y, methods):
    def error(method):
        predict = held_out if method == "modavg" else cached
        return sum(((predict(method, X, y, seed) - y) ** 2).mean() for seed in SEEDS) / len(SEEDS)

    errors = {method: error(method) for method in methods}
    best = min(errors[peer] for peer in PEERS)
    return {"data": name, "n": len(y), "p": X.shape[1]} | {method: value / best for method, value in errors.items()}


if __name__ == "__main__":
    # Large arrays would be sent as memory maps, which the cache takes for other data.
    save("real_data", Parallel(-1, max_nbytes=None)(delayed(measure)(*d, ["modavg", *PEERS]) for d in data_sets()))
