"""Equations, function spaces, solvers and datasets."""
