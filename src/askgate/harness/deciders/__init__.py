"""Who answers a gate: rules, then the permission policy, then one terminal."""
