"""Hierarchical clustering: exact merges for each linkage, and the model that cuts them."""
