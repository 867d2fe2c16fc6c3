"""Cross-evaluation, Green's functions, coverage, theory and claims."""
