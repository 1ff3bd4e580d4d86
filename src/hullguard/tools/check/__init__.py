"""`hullguard check`: whether a room can be trusted, on one page."""
