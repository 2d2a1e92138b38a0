"""A course folder: its settings, its assignments, its students' folders and its gradebook."""

from functools import cached_property
from pathlib import Path

from filelock import FileLock
from nbgrader.api import Gradebook
from nbgrader.coursedir import CourseDirectory
from traitlets.config import PyFileConfigLoader

from densitylib.common.course_root import CONFIG_FILE, SETTINGS_FILE, find_root, reference_folder
from densitylib.common.errors import UserError
from densitylib.course import key_file
from densitylib.course.assignment import Assignment
from densitylib.course.markers import Markers
from densitylib.course.settings import Limits, Settings, parse_settings
from densitylib.nbgrader_api.configuration import setting
from densitylib.nbgrader_api.database import open_gradebook


class Course:
    def __init__(self, coursedir: CourseDirectory) -> None:
        self.coursedir, self.config = coursedir, coursedir.config
        self.root = Path(coursedir.root)
        self.reference = reference_folder(self.root)
        self.loaded: dict[str, Assignment] = {}  # from built/

    @classmethod
    def open(cls, root: Path) -> "Course":
        try:
            config = PyFileConfigLoader(CONFIG_FILE, str(root)).load_config()
        except Exception as error:
            raise UserError(f"{root / CONFIG_FILE} cannot be loaded: {error}") from error
        config.CourseDirectory.setdefault("root", str(root))
        return cls(CourseDirectory(config=config))

    @classmethod
    def here(cls) -> "Course":
        """The course that holds the working directory."""
        if root := find_root():
            return cls.open(root)
        raise UserError("This is not a course folder. Go to one, or run `densitylib init DIR`.")

    @cached_property
    def assignment_names(self) -> list[str]:
        source = self.root / self.coursedir.source_directory
        names = {path.parent.name for path in source.glob("*/*.ipynb")}
        return sorted(name for name in names if not name.startswith("."))

    def known(self, name: str) -> str:
        """Return an assignment's name, or refuse it if the course has no such assignment."""
        if name not in self.assignment_names:
            known = ", ".join(self.assignment_names)
            raise UserError(f"There is no assignment {name!r}. Choose from: {known}.")
        return name

    def source_notebooks(self, name: str) -> list[Path]:
        return sorted(self.folder("source", name).glob("[!.]*.ipynb"))

    def assignment(self, name: str) -> Assignment:
        """The assignment as it was last built."""
        if name not in self.loaded:
            self.loaded[name] = key_file.load(self.built(self.known(name)))
        return self.loaded[name]

    def has_key(self, name: str) -> bool:
        return (self.built(name) / key_file.KEY).exists()

    def built(self, name: str) -> Path:
        return self.root / "built" / name

    def checks(self, name: str) -> Path:
        """The file of an assignment's visible checks."""
        return self.root / "checks" / f"{name}.json"

    def folder(self, step: str, assignment: str, student: str = ".") -> Path:
        """The folder of an assignment, or of one student's work on it, at one step.

        `step` is source, release, solution, submitted, autograded or feedback.
        """
        directory = getattr(self.coursedir, f"{step}_directory")
        return Path(self.coursedir.format_path(directory, student, assignment))

    def students(self, assignment: str) -> list[str]:
        """The students who have a folder for this assignment in submitted/, but for the dropped."""
        submitted = self.root / self.coursedir.submitted_directory
        names = {path.name for path in submitted.glob("[!.]*")} - set(
            self.settings.students.dropped
        )
        return sorted(name for name in names if self.folder("submitted", assignment, name).is_dir())

    @cached_property
    def markers(self) -> Markers:
        return Markers.from_config(self.config)

    @property
    def settings(self) -> Settings:
        path = self.root / SETTINGS_FILE
        return parse_settings(path.read_bytes() if path.exists() else b"")

    @property
    def cell_timeout(self) -> int | None:
        """The seconds that nbgrader's configuration gives a cell, or None for no limit."""
        timeout = setting(self.config, "Execute.timeout")
        return timeout if timeout and timeout > 0 else None

    @property
    def limits(self) -> Limits:
        """course.toml's limits, with nbgrader's own timeout where that file gives cells none."""
        limits = self.settings.limits
        if "cell_seconds" in limits.model_fields_set:
            return limits
        seconds = self.cell_timeout or limits.notebook_seconds
        return limits.model_copy(update={"cell_seconds": seconds})

    def gradebook(self) -> Gradebook:
        return open_gradebook(self.coursedir)

    def grading_lock(self) -> FileLock:
        """The lock for whatever changes submitted/, the results, or what they are judged by."""
        return FileLock(self.root / ".grading.lock")
