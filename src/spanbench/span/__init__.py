"""The span of a set of forcings: what lies outside it, and what to measure next."""
