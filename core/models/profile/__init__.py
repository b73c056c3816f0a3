"""Clustering of mean profiles by shape (Booth, Casella and Hobert)."""
