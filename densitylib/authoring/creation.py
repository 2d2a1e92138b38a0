"""A new course folder, copied from the installed package."""

from pathlib import Path

from densitylib.authoring import stock
from densitylib.common.course_root import CONFIG_FILE, ORIGINALS_FILE, SETTINGS_FILE
from densitylib.common.errors import UserError
from densitylib.common.files import write_whole

SETTINGS = Path(__file__).with_name("new_course.toml")
GITIGNORE = """\
# Students' work and grades never belong in a repository.
/submitted/
/attempts/
/autograded/
/feedback/
/reports/
/set-aside/
/try-it/
gradebook.db*
/*.csv
/*.zip

/release/*/densitykit/
.*.lock
.nbgrader.log
/grading.log
.ipynb_checkpoints/
__pycache__/
.venv/
"""
GITATTRIBUTES = """\
# A test may depend on a data file's very bytes, so git must not change line endings.
* -text
"""


def create(root: Path) -> None:
    """Give a new course its own copy of all that decides a grade."""
    if root.is_file() or any(root.glob("[!.]*")):
        raise UserError(f"{root} is not empty. Name a new folder for the course.")
    authored = stock.authored()
    settings = {
        CONFIG_FILE: (stock.COURSE / CONFIG_FILE).read_bytes(),
        SETTINGS_FILE: SETTINGS.read_bytes(),
    }
    files = authored | stock.generated() | {ORIGINALS_FILE: stock.packed(authored)} | settings
    for name, content in files.items():
        write_whole(root / name, content)
    with (root / ".gitignore").open("a", encoding="utf-8") as gitignore:
        gitignore.write(GITIGNORE)
    with (root / ".gitattributes").open("a", encoding="utf-8") as gitattributes:
        gitattributes.write(GITATTRIBUTES)
