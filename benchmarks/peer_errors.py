"""The peers' held-out errors. They are slow to find and do not change with modavg, so they are kept on disk."""

from joblib import Memory
from r_peers import R_PEERS, run_in_r
from sklearn.model_selection import KFold

from modavg.book.peers import held_out


# Delete this folder after upgrading a peer.
@Memory(".benchmark_cache", verbose=0).cache
def peer_error(method, X, y, seed):
    if method not in R_PEERS:
        return ((held_out(method, X, y, seed) - y) ** 2).mean()
    tests = [test for _, test in KFold(5, shuffle=True, random_state=seed).split(X)]
    return ((run_in_r(method, X, y, tests)[1] - y) ** 2).mean()
