"""CMU Panoptic sequences, as downloaded."""
