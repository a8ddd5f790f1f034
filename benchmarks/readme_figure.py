"""Save the front page's figure for the README."""

from base64 import b64decode
from pathlib import Path

from modavg.book.runs import run

outputs = (output.get("data", {}) for cell in run("index").cells for output in cell.get("outputs", []))
(picture,) = (data["image/png"] for data in outputs if "image/png" in data)
(Path(__file__).parents[1] / ".github" / "idea.png").write_bytes(b64decode(picture))
