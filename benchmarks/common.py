"""Where results go. The book reads these files."""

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
