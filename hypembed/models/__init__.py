"""What learning produces: scorers, embeddings, and the record of how each was made."""
