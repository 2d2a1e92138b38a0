"""How one of nbgrader's converters hands its whole job to densitylib.

A converter makes its exporter after it has found the students' folders and before it touches any.
An exporter that does the work there, and leaves the converter no folders, sees damaged and misnamed
files that the converter's own steps would reject, and can grade students side by side.
"""

import fnmatch
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.converters import NbGraderException

from densitylib.authoring.migration import migrate
from densitylib.common.errors import UserError
from densitylib.course.assignment import Assignment
from densitylib.course.folder import Course


class Takeover(NotebookExporter):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        converter: Any = self.parent
        converter.assignments = {}
        wanted = converter.coursedir
        course = Course(wanted)
        excluded = wanted.student_id_exclude.split(",")
        try:
            names = fnmatch.filter(course.assignment_names, wanted.assignment_id)
            names = names or [wanted.assignment_id]
            for assignment in map(migrate(course, names).assignment, names):
                matching = fnmatch.filter(course.students(assignment.name), wanted.student_id)
                if students := [student for student in matching if student not in excluded]:
                    self.handle(converter, course, assignment, students)
        except (UserError, OSError) as error:
            converter.log.error(str(error))
            raise NbGraderException(str(error)) from error

    def handle(
        self, converter: Any, course: Course, assignment: Assignment, students: list[str]
    ) -> None:
        raise NotImplementedError
