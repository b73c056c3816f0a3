"""What a scientist takes from a result: pairs, groups, and the evidence for them."""
