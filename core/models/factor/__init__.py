"""The factor model (Wang's Model 1) and its linked form."""
