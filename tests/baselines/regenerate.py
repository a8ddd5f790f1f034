"""Rewrite the baselines from their chapters: python tests/baselines/regenerate.py [CHAPTER ...]"""

import sys
from contextlib import chdir
from pathlib import Path

import nbformat
import yaml
from joblib import Parallel, delayed

from modavg.book import runs
from modavg.book.command import chapters

FOLDER = Path(__file__).parent
SMALL = yaml.safe_load((FOLDER / "parameters.yaml").read_text())


def code_only(notebook):
    """Keep code and printed text, with fixed ids and no times, so that a diff shows only what moved."""
    cells = []
    for k, cell in enumerate(cell for cell in notebook.cells if cell.cell_type == "code"):
        outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
        for output in outputs:
            if "data" in output:
                output.update(data={"text/plain": output.data["text/plain"]}, metadata={})
        cells.append(
            nbformat.v4.new_code_cell(
                cell.source, id=f"cell-{k}", execution_count=cell.execution_count, outputs=outputs
            )
        )
    return nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": notebook.metadata.kernelspec})


def regenerate(chapter):
    with chdir(FOLDER):  # Where nbval runs a notebook.
        nbformat.write(code_only(runs.run(chapter, SMALL[chapter])), f"{chapter}.ipynb")


if __name__ == "__main__":
    Parallel(-1)(map(delayed(regenerate), sys.argv[1:] or chapters.executable()))
