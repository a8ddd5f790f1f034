"""Show a result three ways at once: HTML for readers, text for the baselines and JSON for sweeps."""

import json
from html import escape
from typing import Any

import pandas as pd
from IPython.display import display

RESULTS_KEY = "modavg_results"


def number(value: Any) -> str:
    """Four digits show a 1% change, and hide the rounding that differs between machines."""
    if isinstance(value, float):
        return "" if pd.isna(value) else f"{value:.0f}" if 1e4 <= abs(value) < 1e7 else f"{value + 0.0:.4g}"
    return str(value)


def table_html(table: pd.DataFrame) -> str:
    cells = table.map(number).to_html(index=False, border=0, justify="left", escape=True)
    return f'<div class="modavg-table mathjax_ignore tex2jax_ignore" style="overflow-x: auto">{cells}</div>'


def caption_html(caption: str) -> str:
    return f'<p class="modavg-caption mathjax_ignore tex2jax_ignore">{escape(caption)}</p>'


def _as_json(table: pd.DataFrame) -> dict[str, Any]:
    # JSON has no infinity or NaN, so they travel as text and the recorded types restore them.
    data = json.loads(json.dumps(table.to_dict("split")["data"]), parse_constant=str)
    return {"columns": list(table.columns), "data": data, "dtypes": table.dtypes.astype(str).to_dict()}


def publish(html: str, caption: str, tables: dict[str, pd.DataFrame]) -> None:
    """Display `html`, with the `tables` behind it as text and as data."""
    text = "\n\n".join(table.map(number).to_string(index=False) for table in tables.values())
    data = {name: _as_json(table) for name, table in tables.items()}
    display({"text/html": html, "text/plain": f"{caption}\n{text}"}, raw=True, metadata={RESULTS_KEY: data})


def show(name: str, table: Any, caption: str = "") -> None:
    """Display a table, and record it under `name`. A dict of single values makes one row."""
    single = isinstance(table, dict) and all(pd.api.types.is_scalar(value) for value in table.values())
    table = pd.DataFrame([table] if single else table)
    with pd.option_context("display.max_colwidth", None):
        publish(caption_html(caption) * bool(caption) + table_html(table), caption, {name: table})
