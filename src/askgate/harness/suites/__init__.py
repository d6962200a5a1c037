"""Running many trials: in parallel, in shards and within a budget."""
