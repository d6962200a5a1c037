"""Editing hosts' config. These are the user's own files: all that is not askgate's entry stays as it was."""
