"""Training: `fit`, its starts and schedule, and the two engines."""
