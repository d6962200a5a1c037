"""General helpers that know nothing of gates or agents. Hooks import these, so they import little."""
