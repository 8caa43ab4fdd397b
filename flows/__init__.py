"""Prefect flows, clusters, schedules and the command line."""
