"""A mover's resolved options, and the one way from texts to bags of vectors."""
