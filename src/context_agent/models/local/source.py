"""What the name after `local:` refers to."""

import re
from pathlib import Path

from context_agent._support.errors import InputError
from context_agent._support.frozen import Frozen

DEFAULT = "HuggingFaceTB/SmolLM3-3B"

_HUB_NAME = re.compile(
    r"(?P<repo>\w[\w.-]{0,95}/\w[\w.-]{0,95})(/(?P<file>(\w[\w.+-]*/)*\w[\w.+-]*\.gguf))?", re.ASCII
)


class GgufFile(Frozen):
    path: Path


class CheckpointFolder(Frozen):
    path: Path


class OnHub(Frozen):
    repo: str
    file: str | None = None


Source = GgufFile | CheckpointFolder | OnHub


def parse(name: str) -> Source:
    """A path that exists wins over a repository of the same name."""
    try:
        path = Path(name).expanduser()
        if path.is_file():
            return _gguf_file(path)
        if name and path.is_dir():
            return _checkpoint_folder(path)
    except (OSError, RuntimeError) as error:
        raise InputError(f"Cannot read the model {name}: {error}") from error
    match = _HUB_NAME.fullmatch(name)
    if match and not match["repo"].endswith(".gguf"):
        return OnHub(repo=match["repo"], file=match["file"])
    if name.endswith(".gguf") or name.startswith((".", "~")) or path.is_absolute():
        raise InputError(f"There is no model at {name}. Check the path after 'local:'.")
    raise InputError(
        f"'local:{name}' does not name a model. Give a GGUF file's path, owner/repo/file.gguf "
        f"on Hugging Face, or a SmolLM checkpoint such as local:{DEFAULT}."
    )


def _gguf_file(path: Path) -> GgufFile:
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise InputError(f"{path} is not a GGUF file. Give a .gguf file or a SmolLM folder.")
    return GgufFile(path=path.resolve())


def _checkpoint_folder(path: Path) -> CheckpointFolder:
    if not ((path / "config.json").is_file() and any(path.glob("model*.safetensors"))):
        raise InputError(
            f"{path} is not a checkpoint: it needs config.json and model.safetensors. "
            "For a GGUF model, name the file itself."
        )
    return CheckpointFolder(path=path.resolve())
