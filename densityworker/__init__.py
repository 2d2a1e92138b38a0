"""The processes that run students' code.

This is a package of its own so that a worker never has `densitylib`, and with it the solutions,
in its memory or among the files that it may read.
"""

# A fork server imports these while the grader starts, as nearly every notebook needs them.
USUAL_MODULES = (
    "densitykit.demos",
    "densitykit.figures",
    "densityworker.confinement",
    "densityworker.figures",
    "matplotlib.pyplot",
    "numpy.ma",
    "numpy.random",
)
