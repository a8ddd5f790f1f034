"""nbval passes a notebook that is stale, missing or never executed. These tests do not."""

import nbformat
import pytest
from regenerate import FOLDER, SMALL, code_only

from modavg.book.command import chapters, parameters


def test_every_chapter_has_a_baseline():
    assert {path.stem for path in FOLDER.glob("*.ipynb")} == set(chapters.executable()) == set(SMALL)


@pytest.mark.parametrize("chapter", chapters.executable())
def test_baseline_is_its_chapter_executed(chapter):
    source, baseline = chapters.notebook(chapter), nbformat.read(FOLDER / f"{chapter}.ipynb", as_version=4)
    expected = code_only(parameters.injected(source, SMALL[chapter]))
    assert [c.source for c in baseline.cells] == [c.source for c in expected.cells], "Stale: run make baselines."
    assert [c.execution_count for c in baseline.cells] == list(range(1, len(baseline.cells) + 1))
    assert any(cell.outputs for cell in baseline.cells)
