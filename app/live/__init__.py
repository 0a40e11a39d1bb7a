"""Live memory: what a worker learns from posted events between versions."""
