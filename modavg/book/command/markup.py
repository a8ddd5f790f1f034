"""Turn the markup that only Sphinx reads into plain Markdown, for a chapter that stands alone."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from mdit_py_plugins.anchors.index import slugify
from pybtex.database import BibliographyData, parse_file
from pybtex.richtext import Text

LABEL = r"^(?:\(([\w-]+)\)=|:name: ([\w-]+))$"
CITATION = r"\{cite:t\}`([^`]*)`"


@cache
def _bibliography(folder: Path) -> BibliographyData:
    return parse_file(folder / "references.bib")


def _citation(folder: Path, key: str) -> str:
    entry = _bibliography(folder).entries[key]
    names = [" ".join(person.last_names).strip("{}") for person in entry.persons["author"]]
    authors = " and ".join(names) if len(names) < 3 else f"{names[0]} et al."
    return f"{Text.from_latex(authors)} ({entry.fields['year']})"


def references(folder: Path, source: str) -> str:
    """A last section with the works that `source` cites, if any."""
    lines = []
    for key in sorted(set(re.findall(CITATION, source))):
        fields = _bibliography(folder).entries[key].fields
        place = next((fields[name] for name in ("journal", "booktitle", "howpublished") if name in fields), "")
        title, place = (Text.from_latex(text) for text in (fields["title"], place))
        lines.append(f'- <a id="cite-{key}"></a>{_citation(folder, key)}. *{title}*. {place}\n')
    return "## References\n\n" + "".join(lines) if lines else ""


@cache
def _page_with(folder: Path, label: str) -> Path:
    pages = folder.glob("*.md")
    return next(p for p in pages if label in map("".join, re.findall(LABEL, p.read_text("utf-8"), re.MULTILINE)))


def plain(source: str, own: Path) -> str:
    """Links within the page `own` still work. The others say which chapter they lead to."""
    folder = own.parent

    def link(text: str, page: Path, anchor: str | None) -> str:
        if page == own:
            return f"[{text}](#{anchor or ''})"
        title = re.findall(r"^# (.*)", page.read_text("utf-8"), re.MULTILINE)[0]
        return f"{text} *(in the book)*" if text == title else f"{text} *(in the book: {title})*"

    def admonition(match: re.Match[str]) -> str:
        title, options, body = match.groups()
        if ":class: dropdown" in options:
            return f'<details class="modavg-{slugify(title)}"><summary>{title}</summary>\n\n{body}\n</details>'
        anchors = "".join(f'<a id="{name}"></a>' for name in re.findall(r":name: (.*)", options))
        return f'<div class="modavg-statement">\n\n{anchors}**{title}**\n{body}\n</div>'

    rules: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
        (r"(?s)^:::\{admonition\} ([^\n]*)\n((?::[^\n]*\n)*)(.*?)^:::$", admonition),
        (r"^\(([\w-]+)\)=$", r'<a id="\1"></a>\n'),
        (r"^## (.*)", lambda m: f'<a id="{slugify(m[1])}"></a>\n\n{m[0]}'),
        (r"\{(?:func|class|meth)\}`~?([^`]*)`", r"`\1`"),
        (r"\{ref\}`([^`]*) <([^`]*)>`", lambda m: link(m[1], _page_with(folder, m[2]), m[2])),
        (CITATION, lambda m: f"[{_citation(folder, m[1])}](#cite-{m[1]})"),
        (r"\[([^][]*)\]\(([\w-]+\.md)(?:#([^)]*))?\)", lambda m: link(m[1], folder / m[2], m[3])),
    ]
    for pattern, replacement in rules:
        source = re.sub(pattern, replacement, source, flags=re.MULTILINE)
    return source
