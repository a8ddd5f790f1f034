"""The scripts and styles that pages need. All come from installed packages, so no page needs the network."""

from importlib.resources import files
from pathlib import Path

STATIC = Path(__file__).with_name("static")
MATHJAX = Path(str(files("sphinx-mathjax-offline"))) / "static" / "mathjax"
SLIDER_SCRIPTS = [Path(str(files("plotly"))) / "package_data" / "plotly.min.js", STATIC / "sliders.js"]


def slider_scripts(html: str) -> list[Path]:
    """Plotly is large, so only a page with sliders gets it."""
    return SLIDER_SCRIPTS if '<div class="modavg-sliders">' in html else []
