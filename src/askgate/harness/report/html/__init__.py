"""Self-contained pages for a run, a suite and an exploration."""
