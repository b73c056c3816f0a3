"""Spike times, and how they are counted in bins."""
