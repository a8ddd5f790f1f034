"""Send a chapter's simulations to a Dask cluster."""

from joblib import parallel_config


def connect(scheduler: str) -> None:
    """Make Dask joblib's backend from now on, unless the address is empty."""
    if scheduler:
        try:
            from distributed import Client
        except ModuleNotFoundError:
            raise ValueError("scheduler needs the dask extra. In a clone, run: pip install '.[dask]'") from None
        parallel_config(backend="dask", client=Client(scheduler))
