"""Alembic migrations, which `Store.migrate` applies at every start."""
