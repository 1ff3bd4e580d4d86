"""Reading calibrations, and refusing those that cannot be true."""
