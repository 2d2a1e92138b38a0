"""`grade` imports nbgrader without its slowest libraries, and they still work when called."""

import subprocess
import sys

PROGRAM = """
import sys, zipfile
from densitylib.nbgrader_api.importing import DEFERRED, import_quickly

import_quickly()
assert "nbgrader.api" in sys.modules
assert not sys.modules.keys() & {*DEFERRED, "setuptools", "jupyter_server"}

import nbconvert, nbformat, nbgrader.utils

with zipfile.ZipFile("a.zip", "w") as archive:
    archive.writestr("a.txt", "unpacked")
nbgrader.utils.unzip("a.zip", ".")
notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell("*word*")])
assert "<em>word</em>" in nbconvert.HTMLExporter().from_notebook_node(notebook)[0]
"""


def test_deferred_libraries_are_loaded_when_they_are_called(tmp_path):
    subprocess.run([sys.executable, "-c", PROGRAM], cwd=tmp_path, check=True)
    assert (tmp_path / "a.txt").read_text() == "unpacked"
