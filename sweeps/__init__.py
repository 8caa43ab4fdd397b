"""From a spec to cells, results, exponents and a report."""
