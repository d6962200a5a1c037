"""The guide and the commands that an agent is given."""
