"""A stress test in words, tables and figures."""
