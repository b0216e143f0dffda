"""Reading `.env` in the current folder."""

import io
import os
import re
from pathlib import Path

from dotenv import dotenv_values

from ..files.text import read_text

# Another program's `.env` may set PATH or LD_PRELOAD, which our command checks would inherit.
_OURS = re.compile(r"(?:CONTEXT_AGENT_|ACE_|AZURE_|OPENAI_|OPENROUTER_)\w+|\w+_API_KEY|HF_TOKEN")


def load_dotenv(path: Path = Path(".env")) -> None:
    """Put our settings and keys from the file into the environment, where that has none."""
    if not path.is_file() or not path.read_bytes().strip():
        return
    for name, value in dotenv_values(stream=io.StringIO(read_text(path).text)).items():
        if value and _OURS.fullmatch(name) and not os.environ.get(name):
            os.environ[name] = value
