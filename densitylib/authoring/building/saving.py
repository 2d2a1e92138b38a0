"""Writing built/ASSIGNMENT/, which `course/key_file.py` describes and reads."""

import shutil

from densitylib.common.files import write_whole
from densitylib.course import key_file
from densitylib.course.assignment import Assignment
from densitylib.course.folder import Course


def save_key(course: Course, assignment: Assignment) -> None:
    """From now on, grade by this version of the assignment."""
    folder, content = course.built(assignment.name), key_file.dumps(assignment)
    shutil.rmtree(folder / "files", ignore_errors=True)
    for name, path in assignment.files.items():
        (folder / "files" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder / "files" / name)
    write_whole(folder / key_file.KEY, content)
    course.loaded.pop(assignment.name, None)
