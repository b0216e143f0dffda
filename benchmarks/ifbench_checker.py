"""IFBench's official checker, strict. It runs in an environment of its own, without our package.

python benchmarks/ifbench_checker.py DATA/ifbench < answers.json

It reads a list of [key, text], and prints for each whether the text follows all that prompt's
rules, or null where the checker lacks its data.
"""

import json
import sys
from pathlib import Path

import nltk


def follows(row, text, kinds):
    for kind, arguments in zip(row["instruction_id_list"], row["kwargs"], strict=True):
        rule = kinds[kind](kind)
        rule.build_description(**arguments)
        if "prompt" in (rule.get_instruction_args() or ()):
            rule.build_description(prompt=row["prompt"])
        try:
            if not (text.strip() and rule.check_following(text)):
                return False
        except LookupError as error:
            if isinstance(error, IndexError | KeyError):  # It trips over some texts that fail.
                return False
            return None
    return True


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    sys.path.insert(0, str(folder))
    nltk.download = lambda *_, **__: False  # On import it would fetch what NLTK_DATA lacks.
    from ifbench.instructions_registry import INSTRUCTION_DICT

    lines = (folder / "prompts.jsonl").read_bytes().splitlines()
    rows = {row["key"]: row for row in map(json.loads, lines)}
    verdicts = [follows(rows[key], text, INSTRUCTION_DICT) for key, text in json.load(sys.stdin)]
    print(json.dumps(verdicts))
