"""One call to a model: how it is reached, the roles that it plays, and what it spends."""
