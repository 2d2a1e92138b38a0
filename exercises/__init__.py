"""The declarations: a folder a lesson, and a file an exercise.

A course is built from its own copy of this folder, which `densitylib init` gives it. There,
`densitylib.reference` stands for the course's own reference/ folder.
"""
