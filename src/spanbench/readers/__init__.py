"""Pairs of forcing and solution that users bring, read from their files."""
