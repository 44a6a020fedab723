"""Finding groups of similar rows, and saying what each group is."""
