"""Fitting a model to a dataset, and storing the run."""
