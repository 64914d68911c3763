"""Rules: scorers that follow from the training edges at once, with nothing to train."""
