"""FHIR R4: reading a bundle or a server, and summarising what it holds."""
