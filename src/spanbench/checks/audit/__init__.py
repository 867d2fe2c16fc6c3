"""The audit of a data set: what its inputs cover, whether its map is linear, and what to add."""
