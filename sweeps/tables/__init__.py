"""Reading a table of errors that another program wrote, and fitting its curves."""
