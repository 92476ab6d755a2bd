"""From settings to a result."""
