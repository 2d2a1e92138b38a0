"""`nbgrader export`."""

from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.plugins import ExportPlugin

from densitylib.authoring.migration import migrate
from densitylib.common.errors import UserError
from densitylib.course.folder import Course
from densitylib.gradebook.export import export_grades
from densitylib.lms.late_work import lateness_warnings


class GradesExport(ExportPlugin):
    def export(self, gradebook: Gradebook) -> None:
        course, target = Course(self.parent.coursedir), Path(self.to or "grades.csv")
        assignments = [str(name) for name in self.assignment]
        students = [str(student) for student in self.student]
        try:
            rows = export_grades(migrate(course), gradebook, target, assignments, students)
            for warning in lateness_warnings(course, gradebook, rows):
                self.log.warning("%s", warning)
        except UserError as error:
            self.parent.fail("%s", error)
        self.log.info("Exported grades to %s", target)
