"""Experiments, and the questions that the workflow asks of their stored runs."""
