"""`nbgrader autograde`, and Formgrader's button."""

from typing import Any

from traitlets import Bool

from densitylib.common.errors import UserError
from densitylib.course.assignment import Assignment
from densitylib.course.folder import Course
from densitylib.gradebook.grade_class import grade_class
from densitylib.gradebook.standings import standings
from densitylib.grading.sandbox.policy import Policy
from densitylib.plugins.takeover import Takeover


class Engine(Takeover):
    unconfined = Bool(False, help="The same as `densitylib grade --unconfined`.").tag(config=True)

    def handle(
        self, converter: Any, course: Course, assignment: Assignment, students: list[str]
    ) -> None:
        if not converter.create_student:
            with course.gradebook() as gradebook:
                if unknown := set(students) - {student.id for student in gradebook.students}:
                    raise UserError(f"No student with ID {min(unknown)!r} exists in the database.")
        policy = Policy.choose(self.unconfined)
        grade_class(
            course, assignment, policy, students, force=converter.force, say=converter.log.warning
        )
        with course.gradebook() as gradebook:
            for standing in standings(course, gradebook, assignment.name):
                if standing.student not in students:
                    continue
                if standing.status == "review":
                    converter.log.warning(
                        "%s: review. %s", standing.student, " ".join(standing.reasons)
                    )
                else:
                    converter.log.info(
                        "%s: %s, %g", standing.student, standing.status, standing.raw_score
                    )
