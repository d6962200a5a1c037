"""The hosts' conversation files."""
