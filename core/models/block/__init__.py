"""Chen and Tokdar's block correlation matrix."""
