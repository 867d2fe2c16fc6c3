"""One file an equation. Each declares its `EQUATION`."""
