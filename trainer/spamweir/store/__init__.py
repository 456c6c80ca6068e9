"""Lessons, the model that they add up to, and model files."""
