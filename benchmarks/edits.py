"""Output tokens for a three-line change to a file, as edits and as a rewrite.

    python benchmarks/edits.py path/to/SKILL.md

A stand-in model makes the same change in both modes, through the real loop, and SmolLM3's
tokenizer counts what it had to write. This measures the two formats, not a model's skill.
"""

import json
import sys
from pathlib import Path

from huggingface_hub import hf_hub_download
from pydantic_ai.messages import ModelResponse, TextPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.usage import RequestUsage
from tokenizers import Tokenizer

from context_agent import ContextAgent, ContextProgram, Criterion

ADDED = " Check this twice."


def output_tokens(tokenizer, draft, lines):
    """By mode. Each edit quotes its whole line, which is the dearest way to make it."""
    rewritten = draft
    for line in lines:
        rewritten = rewritten.replace(line, line + ADDED)
    edits = [{"fault": "no warning", "search": line, "replace": line + ADDED} for line in lines]
    changed = Criterion(name="changed", check={"occurrences": ADDED.strip(), "min": 3})
    for mode, reply in (("edit", json.dumps({"edits": edits})), ("rewrite", rewritten)):
        usage = RequestUsage(output_tokens=len(tokenizer.encode(reply).ids))
        response = ModelResponse(parts=[TextPart(reply)], usage=usage)
        agent = ContextAgent(FunctionModel(lambda *_, response=response: response))
        program = ContextProgram(name=mode, criteria=[changed], mode=mode, candidates=1)
        result = agent.run_program_sync(program, draft)
        assert result.best_output == rewritten
        yield mode, result.usage.output_tokens


def main(path):
    if not path.exists():
        return print(f"Skipped: {path} is absent.")
    tokenizer = Tokenizer.from_file(hf_hub_download("HuggingFaceTB/SmolLM3-3B", "tokenizer.json"))
    draft = path.read_text(encoding="utf-8")
    lines = sorted((line for line in draft.splitlines() if draft.count(line) == 1), key=len)
    for name, place in (("median", 0.5), ("90th percentile", 0.9), ("longest", 1)):
        end = round(place * len(lines))
        print(f"{name} lines:", dict(output_tokens(tokenizer, draft, lines[end - 3 : end])))
    return None


if __name__ == "__main__":
    main(Path(sys.argv[1]))
