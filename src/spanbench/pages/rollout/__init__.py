"""Rollouts in words, tables and figures."""
