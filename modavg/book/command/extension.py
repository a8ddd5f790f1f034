"""The book's Sphinx extension: what Jupyter Book does not do by itself."""

from pathlib import Path
from typing import Any

import nbformat
from docutils import nodes
from PIL import Image
from sphinx.application import Sphinx

from modavg.book.command import assets, chapters


def _add_alt_text(app: Sphinx, tree: nodes.document, page: str) -> None:
    """MyST-NB reads alt text from a cell's metadata only, but ours comes inside each picture."""
    for image in tree.findall(nodes.image):
        if "jupyter_execute" in image["uri"] and image["uri"].endswith(".png"):
            with Image.open(Path(app.srcdir, image["uri"])) as picture:
                image["alt"] = picture.info.get("Description", "A figure drawn by the code above.")


def _offer_notebook(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    if page.startswith("chapters/") and (chapter := Path(page).name) in chapters.executable():
        path = Path(app.outdir, "_sources", f"{page}.ipynb")
        path.parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(chapters.notebook(chapter), path)
        context["ipynb_source"] = f"{page}.ipynb"  # The theme's download menu links to this.


def _add_sliders(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    for script in assets.slider_scripts(context.get("body", "")):
        app.add_js_file(script.name)


def _configure(app: Sphinx, config: Any) -> None:
    config.html_static_path += map(str, [assets.STATIC, assets.MATHJAX.parent, assets.SLIDER_SCRIPTS[0]])
    config.mathjax_path = "mathjax/tex-chtml.js"


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_css_file("modavg.css")
    app.add_css_file("sliders.css")
    app.connect("config-inited", _configure)
    app.connect("doctree-resolved", _add_alt_text)
    app.connect("html-page-context", _offer_notebook, priority=400)
    app.connect("html-page-context", _add_sliders)
    return {"parallel_read_safe": True}
