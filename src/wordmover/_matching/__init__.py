"""`match` and `join`: finding the rows that are the same thing."""
