"""Trees grown level by level, from counts that partitions merge."""
