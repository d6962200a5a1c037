"""Recording a run, and checking it again without tokens."""
