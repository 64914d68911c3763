"""The problem that training, evaluation and the bounds share: losses, and laws that draw pairs."""
