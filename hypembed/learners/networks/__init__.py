"""Neural networks that place nodes in a space by their features and neighbours."""
