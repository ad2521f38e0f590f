"""Random streams, update kernels and Markov chains."""
