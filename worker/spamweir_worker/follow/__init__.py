"""The follow loop: every replica keeps its model equal to the model topic."""
