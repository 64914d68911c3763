"""Files of models: saving and loading, and vectors for and from other programs."""
