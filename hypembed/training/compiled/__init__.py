"""The compiled engine: one numba kernel that draws, differentiates and steps, a tuple at a time."""
