"""Guarantees on one trained model, from data that it has not seen."""
