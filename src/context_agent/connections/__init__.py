"""The tools, MCP servers, commands and FHIR server that the environment names."""
