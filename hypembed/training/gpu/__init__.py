"""Training on one NVIDIA GPU: the fused engine, and the checks before a run."""
