"""The tools, MCP servers, commands and FHIR server that the environment names."""

from .available import AvailableConnections
from .command import command_connection
from .factories import from_factories
from .fhir import fhir_connection
from .mcp_config import from_mcp_config

__all__ = ["AvailableConnections", "load_connections"]


def load_connections() -> AvailableConnections:
    """The connections that the environment configures, as a mapping by key. It starts no server.

    One that cannot be used is left out, and `problems` says why.
    """
    found = AvailableConnections()
    for kind in (from_factories(), from_mcp_config(), command_connection(), fhir_connection()):
        found.usable |= kind.usable
        found.problems |= kind.problems
        found.off |= kind.off
    return found
