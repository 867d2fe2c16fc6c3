"""The public functions that run a check and then write its page."""
