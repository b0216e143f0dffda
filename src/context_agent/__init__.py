"""Turn a request into PASS/FAIL criteria, work until they pass, and show the evidence."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from . import events as events
    from ._support.errors import InputError as InputError
    from ._support.errors import RunPaused as RunPaused
    from .agent import ContextAgent as ContextAgent
    from .app.program_files import load_program as load_program
    from .batch.api import run_batch as run_batch
    from .batch.result import BatchResult as BatchResult
    from .connections import load_connections as load_connections
    from .core.connection import Connection as Connection
    from .core.criteria import Criterion as Criterion
    from .core.criteria import Verdict as Verdict
    from .core.material import Source as Source
    from .core.state import CycleResult as CycleResult
    from .core.state import LoopState as LoopState
    from .core.state import ProgramResult as ProgramResult
    from .models.budget import Budget as Budget
    from .optimize.program import PromptProgram as PromptProgram
    from .playbook.ace import ACE as ACE
    from .playbook.bullets import Playbook as Playbook
    from .playbook.generator import Episode as Episode
    from .playbook.program import PlaybookProgram as PlaybookProgram
    from .refine.program import ContextProgram as ContextProgram
    from .sources.fhir.client import FhirClient as FhirClient
    from .sources.reading import read_source as read_source
    from .store import Store as Store

# Imported on first use: pydantic-ai takes a second to load, and `--help` should not.
_HOMES = {
    "ACE": "playbook.ace",
    "BatchResult": "batch.result",
    "Budget": "models.budget",
    "Connection": "core.connection",
    "ContextAgent": "agent",
    "ContextProgram": "refine.program",
    "Criterion": "core.criteria",
    "CycleResult": "core.state",
    "Episode": "playbook.generator",
    "FhirClient": "sources.fhir.client",
    "InputError": "_support.errors",
    "LoopState": "core.state",
    "Playbook": "playbook.bullets",
    "PlaybookProgram": "playbook.program",
    "ProgramResult": "core.state",
    "PromptProgram": "optimize.program",
    "RunPaused": "_support.errors",
    "Source": "core.material",
    "Store": "store",
    "Verdict": "core.criteria",
    "load_connections": "connections",
    "load_program": "app.program_files",
    "read_source": "sources.reading",
    "run_batch": "batch.api",
}
__all__ = [*_HOMES, "events"]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
