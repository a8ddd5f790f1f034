"""Where results go. The book reads these files."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

RESULTS = Path(__file__).parents[1] / "modavg" / "book" / "results"


def save(name, rows):
    table = pd.DataFrame(rows)
    RESULTS.mkdir(exist_ok=True)
    table.to_csv(RESULTS / f"{name}.csv", index=False, float_format="%.4g")
    print(f"\n{name}\n{table.to_string(index=False, float_format='%.3g'.__mod__)}", flush=True)
    return table


def geometric_mean(values):
    return np.exp(np.mean(np.log(values)))


def data_sets():
    """(name, X, y) for each CSV file in the folder named on the command line. The first column is y."""
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path, help="CSV files with a header, y first and numeric columns after it")
    paths = sorted(parser.parse_known_args()[0].folder.glob("*.csv"))
    if not paths:
        parser.error("the folder holds no CSV file")
    tables = {path.stem: pd.read_csv(path).to_numpy(float) for path in paths}
    return [(name, np.ascontiguousarray(table[:, 1:]), table[:, 0].copy()) for name, table in tables.items()]
