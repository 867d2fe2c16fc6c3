"""The replication: the paper's experiments, theory, figures, claims and published results."""
