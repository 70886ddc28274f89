"""Adapters for other libraries: `gensim`, `langchain`, `llama_index`, `pyemd`, `sklearn`, `spacy`."""
