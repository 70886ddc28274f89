"""A transport plan in words: which word moved where, and the passage that best answers a query."""
