"""One night's work on a store: finish it, check it, and narrow its widest intervals."""
