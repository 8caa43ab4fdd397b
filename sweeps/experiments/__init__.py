"""What is computed. Only this package knows the mathematics, and what an axis means."""
