"""A mover's resolved options, and the encoding of texts as bags of vectors."""
