"""Witnesses: embeddings whose known risk shows what a space can reach."""
