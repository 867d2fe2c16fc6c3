"""How wrong a model is: test cases, the one scoring function, and scores made of its tables."""
