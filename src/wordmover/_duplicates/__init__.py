"""`deduplicate`: dropping the texts that are copies of others."""
