"""The figures of a user's own experiments and models, one file each."""
