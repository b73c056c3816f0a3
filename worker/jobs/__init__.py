"""The kinds of job, what each is given, and what its failure means."""
