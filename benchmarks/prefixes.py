"""How much of its prompts a local model reads afresh in cycles 2 and 3, by llama.cpp's own count.

    python benchmarks/prefixes.py [--model local:MODEL]

Each job gets one more criterion, which no text passes, so that it runs all three cycles.
"""

import argparse
import asyncio
from collections import Counter
from pathlib import Path

from context_agent import ContextAgent, Criterion
from context_agent.events import CycleEnded
from context_agent.models.embedded import EmbeddedEndpoint

INPUTS = Path(__file__).parents[1] / "examples" / "sample_inputs"
JOBS = {
    "a request alone": ("Write a notice to tenants that the lift is out of order on Monday.", None),
    "a draft": ("Improve this system prompt for clarity and specificity", "prompt.txt"),
    "material": ("Summarise this application in under 80 words", "permit-application.txt"),
}
NEVER = Criterion(
    name="approved", pass_when="An editor approves it", check=lambda text, reference: False
)


class Meter:
    """Counts the prompt tokens of every call after the first cycle."""

    def __init__(self):
        self.tokens, self.cycle = Counter(), 0
        send = EmbeddedEndpoint.send

        async def metered(*args):
            response = await send(*args)
            usage = response.usage
            if self.cycle > 1:
                self.tokens.update(
                    sent=usage.input_tokens, afresh=usage.input_tokens - usage.cache_read_tokens
                )
            return response

        EmbeddedEndpoint.send = metered

    def follow(self, event):
        if isinstance(event, CycleEnded):
            self.cycle = event.result.cycle + 1


async def main(model):
    agent, meter = ContextAgent(model), Meter()
    for name, (request, file) in JOBS.items():
        meter.tokens, meter.cycle = Counter(), 0
        text = file and (INPUTS / file).read_text(encoding="utf-8")
        program = (await agent.bootstrap(request, text)).with_criteria([NEVER]).replace(patience=3)
        result = await agent.run_program(program, text, on_event=meter.follow)
        assert result.stop_reason == "max_cycles", result.error or result.stop_reason
        sent, afresh = meter.tokens["sent"], meter.tokens["afresh"]
        print(f"{name}: {afresh:,} of {sent:,} tokens, {afresh / sent:.0%}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="local:HuggingFaceTB/SmolLM2-1.7B-Instruct")
    asyncio.run(main(parser.parse_args().model))
