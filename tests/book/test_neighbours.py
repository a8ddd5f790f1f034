"""The command among a user's own kernels, folders and encodings, and with a chapter that they wrote."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from regenerate import FOLDER, code_only

from modavg.book import runs
from modavg.book.cli import main
from modavg.book.command import chapters

CHAPTER = """---
jupytext:
  text_representation: {extension: .md, format_name: myst}
kernelspec: {name: mine, display_name: Mine, language: python}
---

# Toy

```{code-cell} ipython3
:tags: [parameters]

label: str = "n=100"  # any
```

```{code-cell} ipython3
import matplotlib.pyplot as plt
plt.plot([1, 2])
```

```{code-cell} ipython3
plt.xlabel(label)
```

```{code-cell} ipython3
LAST
```
"""


@pytest.fixture
def write_book(tmp_path, monkeypatch):
    """A book of one chapter, on a machine whose own python3 kernel cannot start."""
    source, kernel = tmp_path / "source", tmp_path / "jupyter/kernels/python3"
    shutil.copytree(chapters.SOURCE / "chapters", source / "chapters", ignore=shutil.ignore_patterns("*.md"))
    shutil.copy(chapters.SOURCE / "_config.yml", source)
    (source / "_toc.yml").write_text("format: jb-book\nroot: chapters/toy\n")
    kernel.mkdir(parents=True)
    (kernel / "kernel.json").write_text(json.dumps({"argv": ["false"], "display_name": "x", "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    monkeypatch.setattr(chapters, "SOURCE", source)
    return lambda last: (source / "chapters/toy.md").write_text(CHAPTER.replace("LAST", last))


def build(folder):
    script = (
        "import pathlib, sys; from modavg.book import cli; from modavg.book.command import chapters; "
        "chapters.SOURCE = pathlib.Path(sys.argv[1]); cli.main(['book', '-o', sys.argv[2]])"
    )
    return subprocess.run([sys.executable, "-c", script, chapters.SOURCE, folder], capture_output=True, text=True)


def test_a_new_chapter_runs_in_this_interpreter_and_passes_its_baseline(write_book, tmp_path, caplog):
    write_book("import sys; print(sys.prefix, label)")
    executed = runs.run("toy", {"label": "a=b"})
    assert executed.cells[-1].outputs[0].text == f"{sys.prefix} a=b\n"
    assert "unknown parameter" not in caplog.text
    nbformat.write(code_only(executed), tmp_path / "toy.ipynb")
    shutil.copy(FOLDER / "conftest.py", tmp_path)
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "toy.ipynb"]
    assert "5 passed" in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout


def test_a_parameter_without_a_type_is_explained(write_book):
    write_book(":tags: [parameters]\n\nn = 100")
    with pytest.raises(SystemExit, match=r"'n = 100'. Write it as 'name: type = default"):
        main(["list"])


def test_a_build_is_quiet_and_may_replace_an_earlier_one(write_book, tmp_path):
    site = tmp_path / "site"
    for number in (111, 222):
        write_book(f"print({number} * 3)")
        outcome = build(site)
        assert (outcome.returncode, outcome.stderr) == (0, "")
        assert str(number * 3) in (site / "chapters/toy.html").read_text()


def test_a_failed_build_shows_the_cell_and_its_error(write_book, tmp_path):
    write_book("answer = 1 / 0")
    outcome = build(tmp_path / "site")
    assert outcome.returncode == 1
    assert "toy.md failed in cell 4: ZeroDivisionError: division by zero\n\n    answer = 1 / 0" in outcome.stderr
    assert not (tmp_path / "site").exists()


def test_a_folder_with_the_users_files_is_refused_before_anything_runs(write_book, tmp_path):
    write_book("1 / 0")
    (tmp_path / "index.html").write_text("mine")
    assert "Choose a new or empty folder" in build(tmp_path).stderr
    assert (tmp_path / "index.html").read_text() == "mine"


def test_the_list_survives_an_encoding_without_greek():
    command = [Path(sys.executable).with_name("modavg"), "list", "index"]
    listed = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True, check=True)
    assert "scheduler" in listed.stdout.decode("cp1252")


def test_a_broken_dependency_is_not_blamed_on_the_extra(tmp_path):
    (tmp_path / "pybtex.py").write_text("import left_the_building")
    command = [Path(sys.executable).with_name("modavg"), "list"]
    outcome = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(tmp_path)}, capture_output=True, text=True)
    assert "pybtex is installed, but cannot import left_the_building" in outcome.stderr
