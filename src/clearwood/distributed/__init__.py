"""Learning from tables larger than memory, on Dask. Importing this package does not import Dask."""

from clearwood.distributed.folds import cluster_map

__all__ = ["cluster_map"]
