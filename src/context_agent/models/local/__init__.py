"""A model that runs on this machine, through llama.cpp.

Importing this is cheap: only the worker process loads the libraries of the `local` extra.
"""

from importlib.util import find_spec

from context_agent._support.errors import missing_extra
from context_agent.models.local import server, source
from context_agent.models.local.messages import Progress, Server
from context_agent.models.local.server import CONTEXT_TOKENS
from context_agent.models.local.source import DEFAULT

__all__ = ["CONTEXT_TOKENS", "DEFAULT", "Progress", "Server", "check", "installed", "serve"]


def installed() -> bool:
    """Whether the `local` extra is there."""
    return all(map(find_spec, ("xllamacpp", "gguf", "huggingface_hub", "loky")))


def check(name: str) -> None:
    """Raise InputError if `local:<name>` cannot work, as far as can be told with no network."""
    if not installed():
        raise missing_extra("local", "A local model")
    source.parse(name)
    server.requested_threads()


def serve(name: str, progress: Progress) -> Server:
    """Block until the model answers, downloading and converting it if this is its first use.

    Calls with one name share one server, which stops with this process. If it has died, the next
    call starts another, with a new address and key.
    """
    check(name)
    return server.running(name, progress)
