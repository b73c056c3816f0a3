"""Wang's Models 1 and 3, in which a cluster shares one noise variance."""
