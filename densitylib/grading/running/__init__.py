"""Running a notebook in a worker: which cells, in what order, and what came of each."""
