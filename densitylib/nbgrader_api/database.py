"""Opening nbgrader's gradebook, and the tables of it that densitylib uses directly."""

import sqlalchemy as sql
from filelock import FileLock
from nbgrader import api, dbutil
from nbgrader.coursedir import CourseDirectory

from densitylib.common.errors import UserError

STUDENTS = api.Student.__table__
SUBMISSIONS = api.SubmittedAssignment.__table__
NOTEBOOKS = api.SubmittedNotebook.__table__
GRADES = api.Grade.__table__
COMMENTS = api.Comment.__table__


def open_gradebook(coursedir: CourseDirectory) -> api.Gradebook:
    with FileLock(f"{coursedir.root}/.gradebook.lock"):
        try:
            _start(coursedir.db_url)
            gradebook = api.Gradebook(coursedir.db_url, coursedir.course_id)
        except sql.exc.DatabaseError as error:
            raise _unusable(error.orig) from error
    sql.event.listen(gradebook.engine, "handle_error", _explain_storage_error)
    return gradebook


def _start(url: str) -> None:
    """Make an empty gradebook's tables in one transaction, without nbgrader's slow subprocess."""
    with sql.create_engine(url, poolclass=sql.NullPool).begin() as connection:
        if not sql.inspect(connection).get_table_names():
            from alembic.runtime.migration import MigrationContext
            from alembic.script import ScriptDirectory

            if connection.dialect.name == "sqlite":  # whose driver begins none for a new table
                connection.exec_driver_sql("BEGIN")
            api.Base.metadata.create_all(connection)
            MigrationContext.configure(connection).stamp(
                ScriptDirectory(dbutil.ALEMBIC_DIR), "head"
            )


def _explain_storage_error(context: sql.engine.ExceptionContext) -> None:
    if isinstance(context.sqlalchemy_exception, sql.exc.OperationalError):
        raise _unusable(context.original_exception)


def _unusable(cause: BaseException | None) -> UserError:
    return UserError(
        f"The gradebook cannot be used: {cause}. See that it and its folder can be written to and "
        "that the disk has room, then run the command again."
    )
