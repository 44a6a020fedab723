"""The classic ways to grow, stop and prune a tree: ID3, C4.5, CART and their variations."""
