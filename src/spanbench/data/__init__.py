"""Grids, layouts and datasets, in memory and in the files that spanbench stores."""
