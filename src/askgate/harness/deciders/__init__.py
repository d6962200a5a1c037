"""Who answers a gate: rules, then the permission policy, then one fallback decider."""
