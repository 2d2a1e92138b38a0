"""All that changes a course: init, compose, build, upgrade, and migration."""
