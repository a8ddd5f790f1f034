import ast
import re

import pytest

import modavg
from modavg.book.chapters import SOURCE


def test_imports_run_one_way():
    rows = re.findall(
        r"^\|[^|]*\| ((?:`\w+`(?:, )?)+) \|$", (SOURCE / "chapters/contributing.md").read_text(), re.MULTILINE
    )
    order = re.findall(r"\w+", " ".join(rows))
    assert set(order) == {path.stem for path in (SOURCE / "modavg").glob("[a-z]*.py")}
    for k, module in enumerate(order):
        for node in ast.walk(ast.parse((SOURCE / "modavg" / f"{module}.py").read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("modavg"):
                imported = node.module.split(".")[1:] or [alias.name for alias in node.names]
                assert set(imported) <= set(order[:k]), module


@pytest.mark.parametrize("name", modavg.__all__)
def test_public_names_have_an_example_and_a_place_in_the_book(name):
    docstring = getattr(modavg, name).__doc__
    assert ">>>" in docstring
    assert ":ref:" in docstring or ":doc:" in docstring
    assert f":: {name}\n" in (SOURCE / "chapters/api.md").read_text()
