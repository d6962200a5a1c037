"""Fuzz targets for the readers that askgate has of its own. See tests/faults/README.md."""
