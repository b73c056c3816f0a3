"""Markov chains on partitions. Nothing here knows a particular model."""
