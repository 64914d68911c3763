"""The protocols of a comparison. Each asks one question, and is a subclass of `Round`."""
