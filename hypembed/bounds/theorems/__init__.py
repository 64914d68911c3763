"""The bounds on the excess risk, one a file."""
