import ast
import inspect
import re
from typing import Any

import pytest

import modavg
from modavg.book.command.chapters import SOURCE

PACKAGE = SOURCE / "modavg"
RESULT_TYPES = {"Combined", "Ensemble", "Estimate", "NoMinimumError", "Risk", "SNREstimate", "SiteSummary"}


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("modavg"):
            yield from node.module.split(".")[1:2] or [alias.name for alias in node.names]


def test_imports_run_down_the_table_in_the_book():
    rows = re.findall(r"^\| ((?:`\w+`(?:, )?)+) \|", (SOURCE / "chapters/contributing.md").read_text(), re.MULTILINE)
    order = re.findall(r"\w+", " ".join(rows))
    assert set(order) == {path.stem for path in PACKAGE.glob("[a-z]*")}
    for k, part in enumerate(order[: order.index("book")]):
        for path in [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/*.py")]:
            assert set(imported_parts(path)) <= set(order[: k + 1]), path


@pytest.mark.parametrize("name", modavg.__all__)
def test_public_names_have_an_example_and_a_place_in_the_book(name):
    public = getattr(modavg, name)
    assert f":: {name}\n" in (SOURCE / "chapters/api.md").read_text()
    if name not in RESULT_TYPES:
        assert ">>>" in public.__doc__
        assert ":ref:" in public.__doc__ or ":doc:" in public.__doc__


@pytest.mark.parametrize("name", sorted(set(modavg.__all__) - RESULT_TYPES))
def test_public_signatures_have_real_types_and_return_public_ones(name):
    signature = inspect.signature(getattr(modavg, name))
    assert not {parameter.annotation for parameter in signature.parameters.values()} & {Any, object, signature.empty}
    if getattr(signature.return_annotation, "__module__", "").startswith("modavg"):
        assert signature.return_annotation.__name__ in modavg.__all__
