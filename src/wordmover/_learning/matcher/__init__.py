"""`Matcher`: the probability that two rows are the same thing."""
