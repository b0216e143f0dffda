"""The web page, `context-agent-ui`."""
