"""Every error, baseline, quantity and metric."""
