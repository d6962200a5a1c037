"""Walking a skill's tree of answers."""
