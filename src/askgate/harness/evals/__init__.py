"""Evals: scored trials of cases, for a candidate and a baseline."""
