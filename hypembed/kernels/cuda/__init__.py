"""The CUDA kernel. It has a folder of its own so that editing it does not recompile the CPU's."""
