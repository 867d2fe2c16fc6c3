"""Rollouts: plan the starts, follow them with the solver, and measure each model at each step."""
