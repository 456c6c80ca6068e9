"""Folding: a text with its disguises taken off."""
