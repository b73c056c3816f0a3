"""Summaries of label draws: arrays in, arrays out."""
