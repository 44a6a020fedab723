"""k-means: seeding, exact Lloyd iterations and the model."""
