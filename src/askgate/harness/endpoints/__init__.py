"""The loopback endpoint that stands in for a model provider."""
