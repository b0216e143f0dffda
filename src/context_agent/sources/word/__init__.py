"""Word files, as Markdown."""
