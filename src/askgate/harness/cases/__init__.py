"""Scenario files: loading them, running them and judging their assertions."""
