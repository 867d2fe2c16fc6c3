"""The published results: packing a run, taking packs in, and comparing with them."""
