"""What a function's values at points show of it: its norms, peaks, features and rounding."""
