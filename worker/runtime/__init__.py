"""The processes and threads that do the jobs."""
