"""`densitylib upgrade`: bringing a release's corrections into a course that has been edited."""
