"""The loops that feed a guard from its sources, and pass its results on."""
