"""The rules that read English."""
