"""Claude Code, spoken to over its stream protocol."""
