"""What a set of measured pairs says about its operator, and what it leaves open."""
