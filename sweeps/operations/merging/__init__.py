"""Adding the results of other stores to a store."""
