"""Execute chapters with papermill, and read their results back as tables."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import nbformat
import pandas as pd
from nbformat import NotebookNode

from modavg.book.command import chapters, parameters
from modavg.book.command.kernel import RunError, execute
from modavg.book.output import RESULTS_KEY

__all__ = ["RunError", "results", "run", "sweep"]


def run(chapter: str, values: Mapping[str, object] | None = None, *, progress: bool = False) -> NotebookNode:
    """Execute a chapter with `values` for its parameters, and return the notebook."""
    return execute(parameters.injected(chapters.notebook(chapter), values or {}), chapter, progress=progress)


def results(notebook: NotebookNode | str | Path) -> dict[str, pd.DataFrame]:
    """Every table, and the numbers behind every figure, of an executed notebook or its path."""
    executed = nbformat.read(notebook, as_version=4) if isinstance(notebook, str | Path) else notebook
    return {
        name: pd.DataFrame(table["data"], columns=table["columns"]).astype(table["dtypes"])
        for cell in executed.cells
        for output in cell.get("outputs", [])
        for name, table in output.get("metadata", {}).get(RESULTS_KEY, {}).items()
    }


def sweep(chapter: str, result: str, parameter: str, values: Iterable[object], **fixed: object) -> pd.DataFrame:
    """Run a chapter once for each value of `parameter`, and stack the table named `result`."""
    notebook, tables = chapters.notebook(chapter), []
    for setting in [parameters.checked(notebook, fixed | {parameter: value}) for value in values]:
        parameters.require_known("result", result, found := results(run(chapter, setting)))
        table = found[result]
        table.insert(0, f"run_{parameter}" if parameter in table else parameter, [setting[parameter]] * len(table))
        tables.append(table)
    return pd.concat(tables, ignore_index=True)
