"""Distances between rows, exact nearest-neighbour search, and the learners built on it."""
