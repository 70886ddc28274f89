"""`diff`: the changes between two versions of a document."""
