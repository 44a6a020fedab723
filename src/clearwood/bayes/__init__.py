"""Naive Bayes and its nomogram."""
