"""Decision trees: one model and one grower."""
