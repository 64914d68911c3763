"""The placer, which suggests parents for a term from its label alone."""
