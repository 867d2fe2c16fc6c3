"""One file an equation. Each gives `solve(recipe, space) -> Basis`."""
