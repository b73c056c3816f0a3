"""Counts as counts: the factor model on the log rate of spike counts, or on the logit of 0/1 bins."""
