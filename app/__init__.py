"""The dashboard, the REST API and the command line."""
