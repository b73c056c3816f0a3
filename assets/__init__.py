"""Styles, icons and client-side scripts."""
