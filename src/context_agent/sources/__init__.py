"""Documents that are read before a run: files, web pages and FHIR data."""
