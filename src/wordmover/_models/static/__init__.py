"""Models that look a word up: mappings, gensim and spaCy objects, and vector files."""
