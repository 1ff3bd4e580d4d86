"""From pictures to observations: the two witnesses, outside detectors, and camera health."""
