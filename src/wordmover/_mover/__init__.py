"""`Mover`, the public face of a recipe."""
