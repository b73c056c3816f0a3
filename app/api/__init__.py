"""The REST API. Importing a module registers its routes."""

from cofire.app.api import recordings, runs, uploads
from cofire.app.api.routing import blueprint

__all__ = ["blueprint", "recordings", "runs", "uploads"]
