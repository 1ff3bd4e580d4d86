"""Seeded scenes with exact truth, for tests, examples and the training of the fusion network."""
