"""Users' files: corpora and tables, read row by row and written whole or not at all."""
