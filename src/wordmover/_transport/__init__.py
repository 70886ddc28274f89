"""Numbers only: costs, the simplex, bounds, piles and plans."""
