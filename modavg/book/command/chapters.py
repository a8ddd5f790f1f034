"""Find the chapters, and turn their MyST source into notebooks that any Jupyter tool can show."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import jupytext
from nbformat import NotebookNode
from pybtex.database import parse_file

from modavg.book.command.parameters import require_known

# A wheel carries the book inside the package; a checkout has it at the top.
_PACKAGED = Path(__file__).parents[1] / "source"
SOURCE = _PACKAGED if _PACKAGED.exists() else Path(__file__).parents[3]


def executable() -> dict[str, Path]:
    """The source file of each chapter that has code."""
    pages = sorted((SOURCE / "chapters").glob("*.md"))
    return {page.stem: page for page in pages if "{code-cell}" in page.read_text(encoding="utf-8")}


@cache
def _citation(key: str) -> str:
    entry = parse_file(SOURCE / "chapters" / "references.bib").entries[key]
    names = [person.last_names[0] for person in entry.persons["author"]]
    return f"{' and '.join(names) if len(names) < 3 else names[0] + ' et al.'} ({entry.fields['year']})"


_PLAIN_MARKDOWN: list[tuple[str, Any]] = [
    (r"^\([\w-]+\)=\n", ""),
    (r"^:::\{admonition\} ([^\n]*)\n:class: dropdown\n(.*?)^:::$", r"<details><summary>\1</summary>\n\2\n</details>"),
    (r"^:::\{admonition\} ([^\n]*)\n(?::[^\n]*\n)*(.*?)^:::$", r"---\n\n**\1**\n\2\n---"),
    (r"\{(?:func|class|meth)\}`~?([^`]*)`", r"`\1`"),
    (r"\{ref\}`([^`]*) <[^`]*>`", r"\1"),
    (r"\{cite:t\}`([^`]*)`", lambda match: _citation(match[1])),
    (r"\[([^][]*)\]\([\w-]+\.md[^)]*\)", r"\1"),
]


def notebook(chapter: str) -> NotebookNode:
    """The chapter, not yet executed, with the markup that only Sphinx reads made plain."""
    require_known("chapter", chapter, pages := executable())
    result = jupytext.read(pages[chapter])
    # Jupytext's metadata would pair the copy with a source that is not there.
    result.metadata.pop("jupytext", None)
    result.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    for cell in result.cells:
        if cell.cell_type == "markdown":
            for pattern, replacement in _PLAIN_MARKDOWN:
                cell.source = re.sub(pattern, replacement, cell.source, flags=re.MULTILINE | re.DOTALL)
    return result


def title(chapter: NotebookNode) -> str:
    return str(chapter.cells[0].source.splitlines()[0].removeprefix("# "))
