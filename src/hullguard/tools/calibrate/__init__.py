"""Making a calibration from a ChArUco board, and measuring with it."""
