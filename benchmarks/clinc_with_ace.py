"""Have ace-framework learn a skillbook from CLINC150's rows, for `clinc.py --skillbook`.

    PEERS/bin/python benchmarks/clinc_with_ace.py DATA/clinc/banking_train.csv FOLDER --model MODEL

It runs in the peers' environment, and writes FOLDER/latest.json.
"""

import argparse
import csv
import json
from pathlib import Path

from ace import ACE, Agent, Reflector, Sample, SimpleEnvironment, SkillManager
from pydantic_ai import InlineDefsJsonSchemaTransformer, ToolCallPart
from pydantic_ai.models.openai import OpenAIChatModel

SETTINGS = {"max_tokens": 1000, "temperature": 0.2, "timeout": 3600}
OUT_OF_REACH = {"search_skills", "execute_code"}
"""Its tools that need a hosted embedder and a sandbox."""


def force_calls():
    """A small model writes prose where a tool call is required, or repeats one call for ever.

    A grammar leaves it no choice but to call a tool that it has not called yet, or to answer.
    """
    request = OpenAIChatModel.request

    def call_of(tool):
        arguments = InlineDefsJsonSchemaTransformer(tool.parameters_json_schema).walk()
        fields = {"name": {"const": tool.name}, "arguments": arguments}
        return {"type": "object", "properties": fields, "required": list(fields)}

    async def forced(model, messages, settings, parameters):
        parts = [part for message in messages for part in message.parts]
        called = {part.tool_name for part in parts if isinstance(part, ToolCallPart)}
        unused = [t for t in parameters.function_tools if t.name not in called | OUT_OF_REACH]
        calls = [call_of(tool) for tool in [*unused, *parameters.output_tools]]
        form = {"type": "json_schema", "json_schema": {"schema": {"anyOf": calls}}}
        body = {"response_format": form, "tool_choice": "none"}
        response = await request(model, messages, settings | {"extra_body": body}, parameters)
        if response.finish_reason == "stop":
            call = json.loads(response.text)
            response.parts = [ToolCallPart(call["name"], call["arguments"])]
        return response

    OpenAIChatModel.request = forced


def main(args):
    if args.force_calls:
        force_calls()
    with args.table.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    choices = ", ".join(sorted({row["answer"] for row in rows}))
    task = f"Name the intent of the customer's message. The answer is one of: {choices}."
    model = {"model": args.model, "model_settings": SETTINGS}
    runner = ACE.from_roles(
        agent=Agent(**model),
        reflector=Reflector(**model),
        skill_manager=SkillManager(**model),
        environment=SimpleEnvironment(),
        checkpoint_dir=args.folder,
        checkpoint_interval=1,
    )
    samples = [Sample(row["question"], task, row["answer"]) for row in rows[: args.train]]
    errors = [result.error for result in runner.run(samples) if result.error]
    runner.skillbook.save_to_file(args.folder / "latest.json", exclude_embeddings=True)
    print(f"{len(runner.skillbook.skills())} skills, {len(errors)} errors", *errors, sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", required=True, help="as pydantic-ai names it")
    parser.add_argument("--train", type=int, default=20, help="rows to learn from")
    parser.add_argument("--force-calls", action="store_true", help="for a llama.cpp server")
    main(parser.parse_args())
