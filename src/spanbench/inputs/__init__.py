"""New inputs for a test: draws like the training inputs, shifts of them, and symmetries."""
