"""Having nbgrader turn AUTOTEST lines into asserts, which it does by running the solutions."""

import shutil
import tempfile
from pathlib import Path

from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode
from nbgrader.preprocessors import InstantiateTests
from traitlets.config import Config

from densitylib.common.errors import UserError
from densitylib.nbgrader_api.releasing import SILENT


def with_asserts(
    notebook: NotebookNode, folder: Path, templates: Path, config: Config
) -> NotebookNode:
    """Run the notebook in a copy of `folder`, which takes whatever the solutions write."""
    generator = InstantiateTests(config=config, log=SILENT)
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(folder, scratch, dirs_exist_ok=True)
        shutil.copyfile(templates, Path(scratch, templates.name))
        try:
            notebook, _ = generator.preprocess(notebook, {"metadata": {"path": scratch}})
        except Exception as error:
            if generator.kc:
                generator.kc.shutdown()
            raised = isinstance(error, CellExecutionError)
            cause = f"{error.ename}: {error.evalue}" if raised else repr(error)  # type: ignore[attr-defined]
            raise UserError(f"Its AUTOTEST lines failed ({cause}).") from error
    return notebook
