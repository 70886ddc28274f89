"""Every HTML page, with its style sheet and its script."""
