"""The video that shows a run."""
