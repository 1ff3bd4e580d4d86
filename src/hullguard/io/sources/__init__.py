"""Where frames come from, and how they are matched by time."""
