"""Sample sizes that are measured by running a learner, and confirmed on fresh runs."""
