"""Ordered rules for a target, and association rules."""
