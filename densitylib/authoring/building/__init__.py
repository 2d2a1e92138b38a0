"""Making what is handed out from a course, and seeing that it can be graded."""
