"""Held-out scores: splits, metrics, tuning, comparison, curves, drift and sample bounds."""
