"""A small ordinary nbgrader assignment, `hw1`, with data files."""

import nbformat
from nbformat import v4

from densitylib.common.files import write_whole
from densitylib.course.folder import Course
from tests.scenarios.courses import graded, make_course


def solution(code):
    return f"### BEGIN SOLUTION\n{code}\n### END SOLUTION"


def hidden(code):
    return f"### BEGIN HIDDEN TESTS\n{code}\n### END HIDDEN TESTS"


def answer(source, points=None):
    return graded(v4.new_code_cell, source, "answer", points, solution=True)


def asserts(source):
    return graded(v4.new_code_cell, source, "asserts", 3)


CELLS = [
    v4.new_markdown_cell("![A plot](img/a%20plot.png) Count the bytes. Hand in hw1.pdf too."),
    v4.new_code_cell("import helper"),
    answer(solution("size = len(helper.read())")),
    asserts(hidden("assert size == int(open('expected.txt').read())")),
    graded(v4.new_markdown_cell, "Because.", "why", 2, solution=True),
]
NEEDED = {
    "helper.py": b"def read():\n    return open('data.csv', 'rb').read()\n",
    "data.csv": b"1\n2\n",
    "img/a plot.png": b"\x89PNG\r\n\0",
}
FILES = NEEDED | {"expected.txt": b"4\n"}


def ordinary_course(root, cells=CELLS, files=FILES):
    make_course(root)
    for name, content in files.items():
        write_whole(root / "source/hw1" / name, content)
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    notebook = v4.new_notebook(cells=cells, metadata=kernel)
    write_whole(root / "source/hw1/hw1.ipynb", nbformat.writes(notebook).encode())
    return Course.open(root)
