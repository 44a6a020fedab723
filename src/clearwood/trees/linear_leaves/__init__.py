"""Model trees: regression trees with a small linear formula in each leaf."""
