"""`classify`: classes for the unlabelled nodes, and what can be guaranteed of them."""
