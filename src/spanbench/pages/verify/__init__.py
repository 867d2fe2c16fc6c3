"""A verification in words, tables and figures, and as a record for programs."""
