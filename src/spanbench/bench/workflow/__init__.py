"""Between the Snakefile and the science: the config, the plan, fingerprints and processes."""
