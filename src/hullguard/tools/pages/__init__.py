"""Parts of the self-contained HTML pages."""
