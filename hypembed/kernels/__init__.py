"""Code that numba compiles: the formulas, and the kernels that train and measure with them."""
