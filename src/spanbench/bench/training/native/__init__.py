"""Whole training steps in C, for the built-in networks on a CPU. docs/performance.md has more."""
