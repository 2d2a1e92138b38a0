"""Synthetic courses, classes and browser sessions, for the tests, the benchmarks and the docs."""
