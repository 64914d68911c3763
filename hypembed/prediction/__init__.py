"""Missing links with their probabilities, and questions about a hierarchy."""
