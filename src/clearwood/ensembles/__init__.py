"""Boosting, bagging and voting over other models."""
