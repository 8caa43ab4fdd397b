"""What the commands other than `run` do with a spec or a store."""
