"""What the command and the page share: jobs, settings, resuming and delivering."""
