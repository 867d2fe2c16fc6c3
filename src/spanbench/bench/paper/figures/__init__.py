"""One file a figure. They read tables and arrays, and nothing else."""
