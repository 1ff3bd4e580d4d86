"""Calibrating, checking, scoring and simulating a room. None of it runs while a robot is guarded."""
