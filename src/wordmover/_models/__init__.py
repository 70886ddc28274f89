"""The sources of word vectors: transformers, vector files and users' own encoders."""
