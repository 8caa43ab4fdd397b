"""A user's code and data: what belongs to an experiment, whether it changed, how it travels."""
