"""Which files of an assignment's folder reach students."""

import dataclasses
import shutil
import zipfile

import nbformat
import pytest
from nbformat.v4 import new_code_cell as code
from nbformat.v4 import new_markdown_cell as prose

from densitylib.authoring.building.handout import write_handout
from densitylib.authoring.building.plan import releasable_draft
from densitylib.authoring.building.saving import save_key
from densitylib.common.errors import UserError
from densitylib.common.files import files_under
from densitylib.course.drafting.draft import other_files, read_draft
from densitylib.course.folder import Course
from densitylib.gradebook.digests import tests_digest as digest_of_tests
from tests.course.ordinary import FILES, NEEDED, answer, asserts, hidden, ordinary_course, solution
from tests.scenarios.courses import assignment_of, build, grade, hand_in, run, solved, standing_of

STRAYS = {
    "hw1-solutions.html": b"<p>SECRET",
    "hw1 - JupyterLab.pdf": b"%PDF\0SECRET",
    "hw1.pdf": b"%PDF\0SECRET",
    "hw1.py": b"size = 4  # SECRET",
    "hw1.ipynb.bak": b"### BEGIN SOLUTION SECRET",
    "old/helper.py": b"SECRET",
    ".notes": b"SECRET",
}
LOAD = "def load(name):\n    return open(f'{name}.csv')\n"


@pytest.mark.parametrize(
    ("cells", "sent", "kept_back"),
    [
        ([code("open('a.csv')")], "a.csv", "b.csv a.csv.bak old/a.csv"),
        ([code("for i in range(2): open('run%d.txt' % i)")], "run0.txt run1.txt", "marks.txt"),
        ([code("for n in ['a', 'b']: open(n + '.csv')")], "a.csv b.csv", "answers.csv"),
        ([code("D = Path('data')\nopen(D / 'a.csv')")], "data/a.csv", "data/answers.csv"),
        ([code("D = 'data'")], "data/a.csv data/b/c.csv", "a.csv"),
        ([code("glob.glob(os.path.join('d', '*.txt'))")], "d/a.txt", "d/a.csv d/e/a.txt a.txt"),
        ([code("Path('.').rglob('*.txt')")], "a.txt d/b.txt", "a.csv"),
        ([code("[f for f in os.listdir() if f.endswith('.dat')]")], "a.dat", "a.csv"),
        ([code("os.listdir('pages')")], "pages/a.html", "pages/hw1-solutions.html"),
        ([code("!head a.csv\n%run tool.py\nprint 'old'\nimport b")], "a.csv tool.py b.py", "c.py"),
        ([code("from pack.a import f")], "pack/__init__.py pack/a.py", "pack/b.py"),
        ([code("sys.path.append(here + '/lib')\nimport a")], "lib/a.py", ""),
        ([code("open('index.txt')")], "index.txt faces/x.jpg", "faces/y.jpg"),
        ([code("plt.savefig(f'{title}.pdf')\nrow['old']")], "", "print.pdf old/a.csv"),
        ([prose('[Read](paper.pdf) <img src="a b.png">')], "paper.pdf", "other.pdf"),
        ([prose("Explore survey.csv. Hand in report.pdf.")], "survey.csv", "report.pdf"),
        ([prose("Load a.csv."), answer(solution("open('a.csv')"))], "a.csv", ""),
        ([prose("See `data/`."), answer(solution("open('data/a')"))], "data/a", "data/b"),
        ([answer(solution("import model\nopen('a.csv')"))], "", "model.py a.csv"),
        ([prose("Save out.csv."), answer(solution("t.to_csv('out.csv')"))], "", "out.csv"),
        ([code(LOAD), asserts("load('a')\n" + hidden("load('b')"))], "a.csv", "b.csv"),
        ([code("open(f'd/{n}.csv')"), asserts(hidden("f('key')"))], "d/a.csv", "d/key.csv"),
        ([prose("We compare with key.csv."), asserts(hidden("open('key.csv')"))], "", "key.csv"),
        (
            [prose("Good luck. <!-- marks.csv -->"), code("x = 1  # as in old.csv")],
            "",
            "marks.csv old.csv",
        ),
        ([code("# Load a.csv"), answer(solution("open('a.csv')"))], "a.csv", ""),
    ],
)
def test_what_counts_as_use(tmp_path, cells, sent, kept_back):
    files = dict.fromkeys([*sent.split(), *kept_back.split()], b"faces/x.jpg")
    course = ordinary_course(tmp_path, cells, files | STRAYS)
    assert read_draft(course, "hw1").used.handed_out == sorted(sent.split())


def test_a_mention_does_not_bring_a_file_with_a_short_solution(tmp_path):
    cells = [prose("Write it in mine.py."), answer("x = 1\n" + solution("y = 2*x"))]
    course = ordinary_course(tmp_path, cells, {"mine.py": b"x = 1\ny = 2 * x\n"})
    assert read_draft(course, "hw1").used.handed_out == []


@pytest.mark.slow
def test_a_stray_file_reaches_students_by_no_route_and_grading_has_what_it_needs(tmp_path):
    course = ordinary_course(tmp_path / "course", files=FILES | STRAYS | {"notes.pdf": b"%PDF"})
    (course.root / "course.toml").write_text('[handouts]\nhw1 = ["notes.pdf"]')
    expected, release = {*NEEDED, "notes.pdf", "hw1.ipynb"}, course.folder("release", "hw1")

    def released():
        return {p.relative_to(release).as_posix() for p in release.rglob("*") if p.is_file()}

    unused, for_grading, advice = build(course).notes
    assert all(name in unused for name in STRAYS) and for_grading.endswith(": expected.txt.")
    assert "[handouts]" in advice
    assert released() == expected
    assert files_under(course.built("hw1") / "files").keys() == {*FILES, "notes.pdf"}

    assert set(write_handout(course, "hw1", tmp_path / "hw1.ipynb")) == expected
    printed = run(course.root, "densitylib", "handout", "hw1", "--to", tmp_path / "a.zip").stdout
    assert {line.strip() for line in printed.splitlines()[1:]} == expected
    assert {name[4:] for name in zipfile.ZipFile(tmp_path / "a.zip").namelist()} == expected

    logged = run(course.root, "nbgrader", "generate_assignment", "hw1", "--force").stderr
    assert released() == expected and "hw1-solutions.html" in logged

    hand_in(course, "hw1", "a", solved(course, "hw1"))
    grade(course, "hw1")
    assert standing_of(course, "hw1")["a"].raw_score == 3


def test_grading_keeps_a_file_that_an_earlier_build_handed_out(tmp_path):
    course = ordinary_course(tmp_path, files=FILES | {"spare.csv": b"1"})
    earlier = read_draft(course, "hw1").assignment
    save_key(course, dataclasses.replace(earlier, files=other_files(course, "hw1")))
    (tmp_path / "source/hw1/later.csv").write_text("2")
    draft = read_draft(course, "hw1")
    assert digest_of_tests(draft.assignment) == digest_of_tests(assignment_of(course, "hw1"))
    assert draft.used.unused == ["later.csv", "spare.csv"]


@pytest.mark.slow
def test_a_file_that_only_a_run_shows_to_be_needed_stops_the_build(tmp_path):
    course = ordinary_course(tmp_path, [code("open('vsc.a'[::-1])")], {"a.csv": b"1"})
    with pytest.raises(UserError, match=r"(?s)FileNotFoundError.*a\.csv.*\[handouts\]"):
        build(course)


def test_a_copy_of_an_ordinary_notebook_is_refused_under_any_name(tmp_path):
    course = ordinary_course(tmp_path)
    notebook = nbformat.read(tmp_path / "source/hw1/hw1.ipynb", as_version=4)
    for cell in notebook.cells:
        cell.update(metadata={}, source=course.markers.without_delimiters(cell.source))
    del notebook.cells[3]
    nbformat.write(notebook, tmp_path / "source/hw1/mine.ipynb")
    with pytest.raises(UserError, match="look like copies"):
        releasable_draft(course, "hw1")
    shutil.move(tmp_path / "source/hw1/mine.ipynb", tmp_path)
    releasable_draft(Course.open(tmp_path), "hw1")
