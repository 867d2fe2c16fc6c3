"""The guard that accepts or refuses a query, and the choice of inputs to solve next."""
