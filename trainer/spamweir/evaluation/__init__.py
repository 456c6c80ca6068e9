"""Measures the filter on labelled rows, with the code that the worker runs."""
