"""The tokens of FHIR bundles and of their summaries, by SmolLM3's tokenizer.

python benchmarks/summaries.py path/to/fhir/*.json
"""

import asyncio
import sys
from pathlib import Path

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from context_agent import read_source


def main(paths):
    tokenizer = Tokenizer.from_file(hf_hub_download("HuggingFaceTB/SmolLM3-3B", "tokenizer.json"))
    for path in paths:
        if not path.exists():
            print(f"Skipped: {path} is absent.")
            continue
        texts = path.read_text(encoding="utf-8"), asyncio.run(read_source(str(path))).text
        whole, summary = (len(tokenizer.encode(text).ids) for text in texts)
        print(f"{path.name}: {path.stat().st_size / 1000:.0f} KB, {whole:,} tokens -> {summary:,}")


if __name__ == "__main__":
    main(map(Path, sys.argv[1:]))
