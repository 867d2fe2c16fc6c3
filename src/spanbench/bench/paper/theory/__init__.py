"""What the paper's theorems predict, computed."""
