"""`Mover`, the public interface to a recipe."""
