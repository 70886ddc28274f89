"""From a text to its words, their spellings and their weights."""
