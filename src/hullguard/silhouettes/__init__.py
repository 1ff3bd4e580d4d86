"""Holds `export_yolact`, which users run by this name. The sources are in `perception.silhouettes`."""
