"""Scores maps against ground truth, as the paper does and by our own measures."""
