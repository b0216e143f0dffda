"""One tiny call to each model, made as a run would make it, to see what the model supports."""

import copy
import time
from typing import Literal

from pydantic import BaseModel

from ..core.journal import MemoryJournal, new_run_id
from ..engine.run import Run
from ..models.budget import Ledger
from ..models.endpoint import Endpoint
from ..models.refusals import SCHEMA
from ..models.roles import Models
from ..models.schemas import choice, record

PROMPT = 'Reply with this JSON and nothing else: {"status": "ready"}'


class _Ready(BaseModel):
    status: Literal["ready"]


async def try_model(models: Models, endpoint: Endpoint, budget: Ledger) -> str:
    """What its answer showed. Raises `RunPaused` if it gave none."""
    alone = copy.copy(models)
    alone.endpoints = {"generator": endpoint}  # A fallback would hide its failure.
    run, began = Run(MemoryJournal(new_run_id()), alone, budget), time.monotonic()
    async with run.resources:
        await run.open_models()
        schema = record({"status": choice("ready")})
        reply = await run.ask("trial", "evaluator", "", PROMPT, answer_tokens=50, schema=schema)
    took_schema = SCHEMA not in endpoint.refused and endpoint.model.profile.get(
        "supports_json_schema_output"
    )
    window, usage = endpoint.context_window, run.meter.usage
    facts = [
        f"answered in {time.monotonic() - began:.1f} s, for {usage.tokens:,} tokens",
        "takes JSON schemas" if took_schema else "is asked for JSON in words alone",
        "wrote the JSON" if reply.parse(_Ready) else reply.defect or "did not write the JSON",
        f"has a context of {window:,} tokens" if window else "its context is unknown",
        "its price is known" if endpoint.priced else "its price is unknown",
    ]
    return f"{endpoint.name} {'; '.join(facts)}."
