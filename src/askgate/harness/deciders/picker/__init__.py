"""Asking a person at a terminal. `--on-unanswered prompt` and `askgate watch` share it."""
