"""Canvas renames a file that is uploaded again, and the student's code must still find it."""

import json

import pytest
from nbformat import v4

from densitylib.course.folder import Course
from tests.lms.classes import COIN, collect, notebook, tree, zipped
from tests.scenarios.courses import build, grade, graded, make_course, standing_of

UUID = "3f2b8c1e-9a4d-4c6b-8e2f-123456789012"


@pytest.mark.parametrize(
    ("code", "uploads", "expected"),
    [
        ("import os, model", ["model-1.py"], {"model.py": "model-1.py"}),
        ("from model import f", ["model.py", "model-2.py"], {"model.py": "model-2.py"}),
        ("import model", [f"model-{UUID}.py"], {"model.py": f"model-{UUID}.py"}),
        ('load("data.csv.gz")', ["data-3.csv.gz"], {"data.csv.gz": "data-3.csv.gz"}),
        ('load("data.csv.gz")', ["data.csv-3.gz"], {"data.csv.gz": "data.csv-3.gz"}),
        ('open("a/WORDS")', ["WORDS-1"], {"WORDS": "WORDS-1"}),
        ('load("heights" + ending)', ["heights-1.csv"], {"heights.csv": "heights-1.csv"}),
        ('load("run-1.csv")', ["run-1-1.csv"], {"run-1.csv": "run-1-1.csv"}),
        ('load("run.csv", "run-1.csv")', ["run.csv", "run-1.csv"], None),
        ('load("run.csv", f"run-{i}.csv")', ["run-1.csv", "run-2.csv"], None),
        ("page = 1", ["page.png", "page-1.png", "page-2.png"], None),
    ],
)
def test_a_name_is_restored_only_if_the_code_asks_for_it(course, code, uploads, expected):
    work = notebook(course, coin_mle=code)
    files = {f"ann_1_{n}_{name}": name.swapcase() for n, name in enumerate(uploads, 10)}
    collect(files | {"ann_1_9_coin-mle-1.ipynb": work})
    expected = expected or {name: name for name in uploads}
    expected = {name: upload.swapcase() for name, upload in expected.items()}
    assert tree(f"submitted/ann-1/{COIN}") == expected | {"coin-mle.ipynb": work}


def test_the_later_of_two_zips_counts(course):
    collect({f"ann_1_{n}_{name}.zip": zipped({"a": name}) for n, name in [(5, "w"), (6, "w-1")]})
    assert tree("submitted") == {f"ann-1/{COIN}/a": "w-1"}


@pytest.mark.slow
def test_a_module_uploaded_again_gets_the_first_uploads_score(tmp_path, monkeypatch):
    source = make_course(tmp_path).folder("source", "ps")
    source.mkdir(parents=True)
    test = graded(v4.new_code_cell, "import model\nassert model.ANSWER == 42", "test", points=5)
    (source / "hw.ipynb").write_text(json.dumps(v4.new_notebook(cells=[test])))
    (source / "model.py").write_text(stub := "ANSWER = None")
    with (tmp_path / "nbgrader_config.py").open("a") as config:
        config.write('\nc.Autograde.exclude_overwriting = {"ps": ["model.py"]}\n')
    build(course := Course.open(tmp_path), "ps")
    monkeypatch.chdir(tmp_path)
    work, right = (course.folder("release", "ps") / "hw.ipynb").read_text(), "ANSWER = 42"
    uploads = {"ann_1_10_hw.ipynb": work, "ann_1_11_model.py": right}
    uploads |= {"bo_2_20_hw-1.ipynb": work, "bo_2_21_model-1.py": right}
    uploads |= {"cy_3_30_hw.ipynb": work, "cy_3_31_model-1.py": right, "cy_3_32_model-2.py": stub}
    collect(uploads, assignment="ps")
    grade(course, "ps")
    standings = standing_of(course, "ps").values()
    assert [(s.score, s.status, s.reasons) for s in standings] == [(5, "graded", [])] * 3
