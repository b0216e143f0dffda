"""Fetch a model's files from Hugging Face, and only those that are needed."""

import io
import re
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download, list_repo_tree, try_to_load_from_cache
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.hf_api import RepoFile
from tqdm import tqdm  # type: ignore[import-untyped]

from context_agent._support.errors import InputError
from context_agent.models.local.convert import read_config
from context_agent.models.local.messages import Progress
from context_agent.models.local.source import OnHub

_CHECKPOINT_FILES = (
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "chat_template.jinja",
    "model*.safetensors",
)
_NOT_A_WHOLE_MODEL = re.compile(r"mmproj|-\d{5}-of-\d{5}\.gguf$")
_MOST_LISTED = 12


def fetch(source: OnHub, progress: Progress) -> Path:
    """The GGUF file, or the checkpoint's folder, in Hugging Face's own cache."""
    repo, sizes = source.repo, _list_files(source.repo)
    checkpoint = [
        file for file in sizes if any(fnmatch(file, wanted) for wanted in _CHECKPOINT_FILES)
    ]
    if source.file or any(file.endswith(".gguf") for file in sizes):
        file = choose_gguf(source, sizes)
        return _download(repo, {file: sizes[file]}, progress)[file]
    if "config.json" not in sizes or not any(file.endswith(".safetensors") for file in checkpoint):
        raise InputError(f"{repo} holds no GGUF file and no safetensors checkpoint. Name another.")
    read_config(Path(hf_hub_download(repo, "config.json")), repo)
    paths = _download(repo, {file: sizes[file] for file in checkpoint}, progress)
    return paths["config.json"].parent


def choose_gguf(source: OnHub, files: Iterable[str]) -> str:
    """The file that was named, else the only model, else a four-bit one."""
    models = sorted(f for f in files if f.endswith(".gguf") and not _NOT_A_WHOLE_MODEL.search(f))
    if not models:
        raise InputError(
            f"{source.repo} holds no model in a single GGUF file. "
            "For a split one, download the parts and give the path of the first."
        )
    if source.file in models:
        return source.file
    if source.file is None:
        if len(models) == 1:
            return models[0]
        for precision in ("q4_k_m", "q4_0", "q4"):
            for model in models:
                if precision in model.lower():
                    return model
    more = ", ..." if len(models) > _MOST_LISTED else ""
    raise InputError(
        f"Name one of this repository's models, as local:{source.repo}/FILE:\n"
        f"{', '.join(models[:_MOST_LISTED])}{more}"
    )


def _list_files(repo: str) -> dict[str, int]:
    try:
        entries = list(list_repo_tree(repo, recursive=True))
    except Exception as error:  # The hub passes on its HTTP client's errors, whichever that is.
        if isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403, 404):
            raise InputError(
                f"There is no path or public Hugging Face model called {repo}. "
                "Check the name, or set HF_TOKEN if it is private or gated."
            ) from error
        raise InputError(
            f"Cannot reach Hugging Face to download {repo}. "
            "Check the network and try again, or give local: the path of a GGUF file."
        ) from error
    return {entry.path: entry.size for entry in entries if isinstance(entry, RepoFile)}


def _download(repo: str, sizes: dict[str, int], progress: Progress) -> dict[str, Path]:
    missing = {
        file: size
        for file, size in sizes.items()
        if not isinstance(try_to_load_from_cache(repo, file), str)
    }
    total, done = sum(missing.values()), 0
    amount = f"{total / 1e9:.1f} GB" if total >= 1e9 else f"{max(total / 1e6, 1):.0f} MB"
    message = f"Downloading {repo} from Hugging Face ({amount}, once)"

    class Bar(tqdm):  # type: ignore[misc]
        """The hub tells of its progress only to a tqdm class."""

        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"file": io.StringIO(), "disable": False})

        def display(self, *_: object, **__: object) -> None:
            if total:
                progress(message, min((done + self.n) / total, 1))

    if total:
        progress(message, 0)
    paths = {}
    for file in sizes:
        paths[file] = Path(hf_hub_download(repo, file, tqdm_class=Bar))
        done += missing.get(file, 0)
    if total:
        progress(message, 1)
    return paths
