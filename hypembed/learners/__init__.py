"""Learners: each makes a scorer from training data, and owns the settings that can be tuned."""
