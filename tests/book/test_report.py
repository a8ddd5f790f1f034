import re
from base64 import b64decode

import numpy as np
import pandas as pd
import pytest

from modavg.book import loading
from modavg.book.cli import main
from modavg.book.runs import results, run

TABLE = pd.DataFrame(
    np.random.default_rng(0).normal(size=(14, 3)).round(4) * [1, 10, 100], columns=["y", "a b", "007"]
).round(4)
CLEAN = TABLE.to_csv(index=False)
EUROPEAN = TABLE.to_csv(index=False, sep=";", decimal=",")


def load(tmp_path, text, target="y", **options):
    (path := tmp_path / "data.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return loading.load(path, target, **options)


SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": EUROPEAN,
    "quoted decimal commas": TABLE.to_csv(index=False, decimal=","),
    "byte-order mark": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,\n", 3),
    "title": "Trial 7, autumn\n\n" + CLEAN,
    "padded title": "y;;\n" + EUROPEAN,
    "upper case": CLEAN.replace("y", " Y"),
    "totals": CLEAN + ",".join(map(str, TABLE.sum())),
    "row numbers": TABLE.to_csv(),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "labels": TABLE.assign(name=[f"S{k}" for k in range(14)], day="2024-01-02").to_csv(index=False),
}


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them(form, tmp_path):
    X, y, _ = load(tmp_path, SAVED[form])
    pd.testing.assert_frame_equal(X, TABLE[["a b", "007"]])
    assert y.tolist() == TABLE["y"].tolist()


REFUSED = {
    "UTF-8": CLEAN.replace("a b", "é").encode("cp1252"),
    "The nearest are 'yy'": CLEAN.replace("y", "yy"),
    "named 'a b'": CLEAN.replace("007", "a b"),
    "Row 16 has 2 cells": CLEAN + "1,2\n",
    "'<0.1' in row 16": CLEAN + "1,<0.1,2\n",
    "'inf' in row 16": CLEAN + "1,inf,2\n",
    "decimals or thousands": TABLE.assign(cost="1,250").to_csv(index=False),
    "'12%' in row 2": TABLE.assign(share="12%").to_csv(index=False),
    "must vary": TABLE.assign(y=1).to_csv(index=False),
    "holds text": TABLE.assign(y="yes").to_csv(index=False),
    "Save it as CSV": "",
}


@pytest.mark.parametrize("message", REFUSED)
def test_unclear_files_name_the_cause(message, tmp_path):
    with pytest.raises(ValueError, match=message):
        load(tmp_path, REFUSED[message])


def test_an_exponent_is_no_decimal_point(tmp_path):
    assert load(tmp_path, EUROPEAN + "1,5;-4e-09;2\n").X["a b"].iloc[-1] == -4e-09


def test_every_change_is_noted(tmp_path):
    X, y, notes = load(
        tmp_path, TABLE.assign(id=1, site="x").to_csv(index=False) + "NA,1,2,1,x\n5,,2,1,x\n", ignore=["ID"]
    )
    assert notes["what"].tolist() == ["id", "site", "a b", "1 row(s)"]
    assert [y.iloc[-1], *X.iloc[-1]] == pytest.approx([5, TABLE["a b"].mean(), 2])


def test_a_huge_file_is_refused_unread(tmp_path):
    with open(tmp_path / "huge.csv", "wb") as file:
        file.truncate(loading.MAX_BYTES + 1)
    with pytest.raises(ValueError, match="the limit is 1 GiB"):
        loading.load(tmp_path / "huge.csv", "y")


def test_names_stay_text_in_the_report(tmp_path):
    names = ["$\\oops{$ 重", "<script>alert(1)</script>", "=1+1"]
    TABLE.set_axis(names, axis=1).to_csv(tmp_path / "in.csv", index=False)
    options = ["-p", "data", str(tmp_path / "in.csv"), "-p", "target", names[0], "-p", "n_jobs", "1"]
    main(["run", "your-data", *options, "-o", str(tmp_path / "out.html")])
    html = (tmp_path / "out.html").read_text()
    assert "<script>alert" not in html
    assert "&lt;script&gt;alert" in html
    assert "Warning" not in html
    assert '"\'=1+1"' in b64decode(re.search('data:text/csv;base64,([^"]*)', html)[1]).decode()


def test_the_report_keeps_replicates_together(tmp_path, rng):
    samples = rng.permutation(np.repeat(np.arange(25), 3))
    scans = rng.normal(size=(25, 40))[samples] + 0.02 * rng.normal(size=(75, 40))
    pd.DataFrame(scans).add_prefix("x").assign(y=rng.normal(size=25)[samples]).to_csv(tmp_path / "in.csv", index=False)
    tables = results(run("your-data", {"data": str(tmp_path / "in.csv"), "target": "y", "n_jobs": 1}))
    assert "25 samples" in tables["rows"].iloc[0, 0]
    assert tables["errors"]["R²"].max() < 0.2
