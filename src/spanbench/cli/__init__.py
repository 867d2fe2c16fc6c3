"""The `spanbench` command."""
