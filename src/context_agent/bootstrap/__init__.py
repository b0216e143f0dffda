"""From a request to a program."""
