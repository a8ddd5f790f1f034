"""Execute chapters with papermill, and read their results back as tables."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import nbformat
import pandas as pd
import papermill

from modavg.book.command import chapters, parameters
from modavg.book.output import RESULTS_KEY


class RunError(RuntimeError):
    """A chapter started and did not finish."""


def run(chapter: str, values: Mapping[str, Any] | None = None, *, progress: bool = False) -> Any:
    """Execute a chapter with `values` for its parameters, and return the notebook."""
    notebook = chapters.notebook(chapter)
    values = parameters.checked(notebook, values or {})
    try:
        executed = papermill.execute_notebook(
            notebook,
            None,
            values,
            progress_bar=progress and {"desc": chapter},
            extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
        )
    except papermill.PapermillExecutionError as error:
        raise RunError(f"{chapter} failed in cell {error.exec_count}: {error.ename}: {error.evalue}") from None
    except RuntimeError as error:
        raise RunError(f"{chapter} was interrupted, or ran out of memory: {error}.") from None
    for cell in executed.cells:
        # Papermill returns normally from some interrupted runs.
        if cell.metadata.papermill.status != "completed":
            raise RunError(f"{chapter} was interrupted.")
        if "outputs" in cell:
            cell.outputs = [output for output in cell.outputs if not _is_progress_bar(output)]
    return executed


def _is_progress_bar(output: Any) -> bool:
    return bool(output.get("name") == "stderr" and output.text.startswith("\r"))


def results(notebook: Any) -> dict[str, pd.DataFrame]:
    """Every table, and the numbers behind every figure, of an executed notebook or its path."""
    if isinstance(notebook, str | Path):
        notebook = nbformat.read(notebook, as_version=4)
    return {
        name: pd.DataFrame(table["data"], columns=table["columns"]).astype(table["dtypes"])
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        for name, table in output.get("metadata", {}).get(RESULTS_KEY, {}).items()
    }


def sweep(chapter: str, result: str, parameter: str, values: Iterable[Any], **fixed: Any) -> pd.DataFrame:
    """Run a chapter once for each value of `parameter`, and stack the table named `result`."""
    notebook, tables = chapters.notebook(chapter), []
    for setting in [parameters.checked(notebook, fixed | {parameter: value}) for value in values]:
        parameters.require_known("result", result, found := results(run(chapter, setting)))
        table = found[result]
        table.insert(0, f"run_{parameter}" if parameter in table else parameter, [setting[parameter]] * len(table))
        tables.append(table)
    return pd.concat(tables, ignore_index=True)
