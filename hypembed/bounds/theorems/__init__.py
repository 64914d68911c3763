"""The bounds on the excess risk."""
