"""Calls of a user's solver: their budget, their store, and running many at once."""
