"""A study is one experiment with its grid and its files, between the spec and the store."""
