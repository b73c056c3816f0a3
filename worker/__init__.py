"""Runs on Celery workers, over a store that is the only truth."""
