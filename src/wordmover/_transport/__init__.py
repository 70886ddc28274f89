"""Optimal transport on plain numbers: costs, the network simplex, bounds, piles and plans."""
