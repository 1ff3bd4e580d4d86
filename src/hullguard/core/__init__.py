"""Array types, kernels and threads, files, and the values that pass between stages."""
