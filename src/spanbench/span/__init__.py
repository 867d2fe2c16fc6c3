"""What a set of inputs spans, and the least-squares map on that span."""
