"""One night's work on a store: finish it, check it, and settle its open questions."""
