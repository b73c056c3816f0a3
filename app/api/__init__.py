"""The REST API. Importing a module registers its routes."""

from cofire.app.api import figures, jobs, recordings, runs, uploads
from cofire.app.api.routing import blueprint

__all__ = ["blueprint", "figures", "jobs", "recordings", "runs", "uploads"]
