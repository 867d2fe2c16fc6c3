"""Stored tables, made readable: heatmaps, scorecards and the leaderboard."""
