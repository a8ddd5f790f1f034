"""Write one executed chapter to disk."""

import os
from collections.abc import Callable
from copy import deepcopy
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from nbconvert import HTMLExporter
from nbconvert.preprocessors import TagRemovePreprocessor
from pygments.formatters import HtmlFormatter

from modavg.book.command import assets, chapters


def page(notebook: Any) -> str:
    """One HTML file that needs no network. nbconvert's own pages load their scripts from elsewhere."""
    exporter = HTMLExporter(template_name="basic", exclude_input_prompt=True, exclude_output_prompt=True)
    exporter.exclude_anchor_links = True
    # A page that hides its defaults is a report, whose readers need no code at all.
    report = any({"parameters", "hide-input"} <= set(cell.metadata.get("tags", [])) for cell in notebook.cells)
    hidden = {"hide-input", "injected-parameters"} if report else {"hide-input"}
    exporter.register_preprocessor(TagRemovePreprocessor(remove_input_tags=hidden), enabled=True)
    folded = deepcopy(notebook)
    for k, cell in reversed(list(enumerate(notebook.cells))):
        if "hide-cell" in cell.metadata.get("tags", []):
            opening = nbformat.v4.new_raw_cell("<details><summary>The solution's code and result</summary>")
            folded.cells[k : k + 1] = [opening, cell, nbformat.v4.new_raw_cell("</details>")]
    body, _ = exporter.from_notebook_node(folded)
    style = "".join((assets.STATIC / name).read_text() for name in ("page.css", "sliders.css"))
    style += HtmlFormatter().get_style_defs(".highlight")
    scripts = [path.read_text("utf-8") for path in assets.slider_scripts(body)]
    if any("$" in cell.source for cell in notebook.cells if cell.cell_type == "markdown"):
        scripts.append("MathJax = {tex: {inlineMath: [['$', '$']]}, options: {enableMenu: false}};")
        scripts.append((assets.MATHJAX / "tex-svg-full.js").read_text("utf-8"))
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(chapters.title(notebook))}</title><style>{style}</style>"
        f"{''.join(f'<script>{script}</script>' for script in scripts)}</head><body>{body}</body></html>"
    )


FORMATS: dict[str, Callable[[Any], str]] = {".ipynb": nbformat.writes, ".html": page}


def check_destination(path: Path) -> None:
    if path.suffix.lower() not in FORMATS or path.is_dir():
        raise ValueError(f"The output must be a file ending in .ipynb or .html, but is {path}.")
    check_writable(path.parent)


def check_writable(folder: Path) -> None:
    existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise ValueError(f"Cannot write into {existing}: it is a file, or read-only. Choose another output.")


def save(notebook: Any, path: Path) -> None:
    """Replace `path` in one step, so that a failure leaves the old file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".modavg-") as scratch:
        draft = Path(scratch, path.name)
        draft.write_text(FORMATS[path.suffix.lower()](notebook), encoding="utf-8")
        draft.replace(path)
