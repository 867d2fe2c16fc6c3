"""Design tables: a few parameters for each sample, and the numbers or fields that they give."""
