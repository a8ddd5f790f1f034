"""A chapter's parameters: read their declarations, and check values against them before anything runs."""

import ast
import math
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple

import yaml

from modavg.theory.simulation import DESIGNS

# A name means the same in every chapter. Below ten rows, the experiments' candidates would be empty.
LEAST = {"n": 10, "p": 10, "sizes": 10, "reps": 2, "members": 1, "seed": 0, "signal_var": 0, "noise_var": 0}


class Parameter(NamedTuple):
    """One line of a parameters cell: ``name: kind = default  # meaning``."""

    kind: str
    default: Any
    meaning: str


def declared(notebook: Any) -> dict[str, Parameter]:
    (source,) = (cell.source for cell in notebook.cells if "parameters" in cell.metadata.get("tags", []))
    lines: list[Any] = ast.parse(source).body
    return {
        line.target.id: Parameter(
            ast.unparse(line.annotation),
            ast.literal_eval(line.value),
            source.splitlines()[line.end_lineno - 1].rpartition("  # ")[2],
        )
        for line in lines
    }


def require_known(what: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        nearest = get_close_matches(name.lower(), known, n=1, cutoff=0)[0]
        raise ValueError(f"Unknown {what} {name!r}. Did you mean {nearest!r}? The choices are {', '.join(known)}.")


def read_yaml(text: str | bytes) -> Any:
    """Every scalar stays text, so that `no`, `007` or `1e-3` means what the parameter's declaration says."""
    return yaml.load(text, yaml.BaseLoader)


def _convert(kind: str, value: Any) -> Any:
    if kind.startswith("list["):
        if isinstance(value, str):
            value = read_yaml(value if value.lstrip().startswith("[") else f"[{value}]")
        if not isinstance(value, list | tuple | range) or (not value and kind != "list[str]"):
            raise ValueError
        return [_convert(kind[5:-1], item) for item in value]
    if isinstance(value, list | tuple | dict | None):
        raise ValueError
    converted = {"int": int, "float": float, "str": str}[kind](str(value))
    if isinstance(converted, float) and not math.isfinite(converted):
        raise ValueError
    return converted


def _check_range(name: str, value: Any) -> None:
    if name == "design":
        require_known("design", value, DESIGNS)
    if name in LEAST and value is not None and min(value if isinstance(value, list) else [value]) < LEAST[name]:
        raise ValueError(f"Parameter {name} must be {LEAST[name]} or more, but got {value!r}.")


def checked(notebook: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    """Return `values`, typed or as text, in the types that the notebook declares."""
    known, result = declared(notebook), {}
    for name, value in values.items():
        require_known("parameter", name, known)
        kind, default, _ = known[name]
        try:
            # Papermill cannot read `int | None`, so a default of None is what allows None.
            result[name] = None if default is None and value in (None, "None", "null") else _convert(kind, value)
        except (ValueError, yaml.YAMLError):
            raise ValueError(
                f"Parameter {name} must be of type {kind} (its default is {default!r}), but got {value!r}."
            ) from None
        _check_range(name, result[name])
    return result
