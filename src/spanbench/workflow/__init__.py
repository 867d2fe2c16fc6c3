"""What the rules need to know: the validated config, and each job's settings."""
