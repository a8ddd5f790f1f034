"""What one call may take from the machine: sizes and BLAS threads."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache

from threadpoolctl import ThreadpoolController

MAX_CANDIDATES = 10_000
MAX_GRAM_SIDE = 20_000
# Below this many operations, waking BLAS threads costs more than they give back.
THREADED_FLOPS = 4e9


def check_candidate_count(name: str, m: int) -> None:
    if m > MAX_CANDIDATES:
        raise ValueError(
            f"{name} asks for {m:,} candidates; the limit is {MAX_CANDIDATES:,}, because H has one entry "
            f"for each pair ({8e-9 * m * m:,.1f} GB here). Use fewer candidates."
        )


def check_gram_size(n: int, p: int) -> None:
    if (side := min(n, p)) > MAX_GRAM_SIDE:
        raise ValueError(
            f"A fit on {n:,} rows and {p:,} columns needs a {side:,} x {side:,} Gram matrix "
            f"({8e-9 * side * side:,.1f} GB); the limit is {MAX_GRAM_SIDE:,} a side. Use fewer rows or "
            "columns, for example RandomEnsembleRegressor with both fractions given."
        )


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def blas_threads(flops: float = 0) -> AbstractContextManager[object]:
    """Hold BLAS to one thread, unless the job is large enough to gain from more."""
    return nullcontext() if flops > THREADED_FLOPS else _thread_pools().limit(limits=1, user_api="blas")
