"""The CUDA kernels. They have a folder of their own so that an edit keeps the CPU's cache."""
