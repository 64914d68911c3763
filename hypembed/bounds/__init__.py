"""Bounds and certificates. Nothing here imports torch or the trainer."""
