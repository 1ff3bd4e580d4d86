"""Makes the change network, from composites of photos alone."""
