"""Rendered episodes of an X-ray room's working day. docs/working-day.md gives the method."""
