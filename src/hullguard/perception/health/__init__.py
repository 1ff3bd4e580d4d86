"""Is each camera alive, sharp, lit, and where it was?"""
