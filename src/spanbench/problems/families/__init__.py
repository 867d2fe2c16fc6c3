"""One file a family of forcings; `spanbench.problems.spaces` gives the contract."""
