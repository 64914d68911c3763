"""Studies that train many embeddings and set them side by side."""
