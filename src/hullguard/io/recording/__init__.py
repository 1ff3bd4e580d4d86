"""The black box: writing it, reading it, and computing it again."""
