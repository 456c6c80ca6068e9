"""The operator's settings, and the topics that they name."""
