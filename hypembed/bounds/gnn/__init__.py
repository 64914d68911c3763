"""The theorems and constants of Tang and Liu for graph neural networks. They need no torch."""
