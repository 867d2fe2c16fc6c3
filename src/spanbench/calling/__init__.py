"""Users' code: loading it, and the one adapter each for a model and for a solver."""
