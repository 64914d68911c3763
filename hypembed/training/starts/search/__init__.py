"""The layout search: a start for one or two dimensions, in which nodes cannot pass each other."""
