"""Conventional methods, run like the models so that their results can be compared.

Under the paper preset each is applied once, as it is. By default it is refitted on resampled trials, where there are
trials, and a cluster that chance could have made is alone.
"""
