"""The Prefect server of a run: the user's own, or else one that we start on loopback."""
