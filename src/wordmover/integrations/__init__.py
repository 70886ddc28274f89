"""Adapters for the users of other libraries: the modules `gensim`, `pyemd`, `sklearn` and `spacy`."""
