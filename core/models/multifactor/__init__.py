"""Clusters whose members share more than one factor."""
