"""Reading `.env` in the current folder, which may be someone else's."""

import hashlib
import io
import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType

import platformdirs
from dotenv import dotenv_values
from dotenv.parser import parse_stream

from .._support import keys
from .._support.errors import InputError
from ..files.text import read_text
from .screen import can_ask, confirm, say

# Each of these addresses is for one provider's models alone.
_KEYS_OF_ADDRESS = {
    "ANTHROPIC_BASE_URL": {"ANTHROPIC_API_KEY"},
    "GOOGLE_GEMINI_BASE_URL": {"GOOGLE_API_KEY", "GEMINI_API_KEY"},
    "OLLAMA_BASE_URL": {"OLLAMA_API_KEY"},
    "VLLM_BASE_URL": {"VLLM_API_KEY"},
}
_MODEL_FLAGS = ("model", "judge_model", "mutator_model", "target_model", "fallback_model")
# A provider's variables begin with its name, except for these.
_PREFIXES = {"bedrock": "AWS", "cohere": "CO", "gateway": "PYDANTIC_AI_GATEWAY", "local": "HF"}
# Another program's `.env` may set PATH or LD_PRELOAD, which our command checks would inherit.
_OURS = re.compile(
    r"(?:CONTEXT_AGENT_|ACE_|AZURE_|OPENAI_|OPENROUTER_)\w+|\w+_API_KEY|HF_TOKEN|"
    + "|".join(_KEYS_OF_ADDRESS)
)
_PROVIDERS = re.compile(r"\w+_(?:API_KEY|TOKEN|MODEL|EMBEDDER)")
_SECRET = re.compile(r"SECRET|PASSWORD|_(?:KEY|TOKEN)$")
_ADDRESSES = re.compile(r"\w+_(?:BASE_URL|ENDPOINT)")
# All else needs the user's trust, so that a new setting does until someone lists it here.
_HARMLESS = re.compile(
    r"CONTEXT_AGENT_(?:MAX_\w+|CAREFUL|PRICES|RPM|CONCURRENCY|CONTEXT_WINDOW|TRACE|LOCAL_\w+|DEBUG)"
    r"|CONTEXT_AGENT_(?:EFFORT|TIMEOUT)"
    r"|ACE_(?:TOP_K|MAX_\w+|DEDUP_THRESHOLD|REFINE_MODE|WEIGHT_\w+)"
    rf"|OPENAI_API_VERSION|{_PROVIDERS.pattern}"
)


def load_dotenv(flags: Mapping[str, object] = MappingProxyType({})) -> None:
    """Put our settings and keys into the environment, where it and these flags have none."""
    path = Path(".env").absolute()
    text = _usable_text(path)
    overridden = {f"CONTEXT_AGENT_{name.upper()}" for name in flags}
    settings = {
        name: value
        for name, value in dotenv_values(stream=io.StringIO(text)).items()
        if value and _OURS.fullmatch(name) and not os.environ.get(name) and name not in overridden
    }
    as_written = dotenv_values(stream=io.StringIO(text), interpolate=False)
    # Through ${NAME}, a model's name could carry any secret of the environment to a provider.
    risky = {
        name: value
        for name, value in settings.items()
        if not _HARMLESS.fullmatch(name) or value != as_written[name]
    }
    if risky and not _is_trusted(path, risky):
        ignored = set(risky)
        # Without its address, a model that was meant to be private would be sought at a provider.
        if "base_url" not in flags and any(
            map(_ADDRESSES.fullmatch, risky.keys() - _KEYS_OF_ADDRESS)
        ):
            ignored |= set(filter(_PROVIDERS.fullmatch, settings))
        for address in risky.keys() & _KEYS_OF_ADDRESS:
            ignored |= _KEYS_OF_ADDRESS[address] & settings.keys()
        answer = _answer_file(path, risky)
        advice = f"delete {answer}" if answer.exists() else "run this once on a terminal"
        say(
            f"Ignored {', '.join(sorted(ignored))} in {path}, which you have not trusted to run "
            f"code or redirect data. Set them in the environment, or {advice} to be asked.",
            "yellow",
        )
        settings = {name: value for name, value in settings.items() if name not in ignored}
    os.environ.update(settings)
    prefixes = _provider_prefixes(flags)
    unread = [name for name, value in as_written.items() if value and not _OURS.fullmatch(name)]
    if missed := [name for name in unread if name.startswith(prefixes) and name not in os.environ]:
        say(f"Ignored {', '.join(missed)} in {path}: not among what .env may set.", "yellow")


def _provider_prefixes(flags: Mapping[str, object]) -> tuple[str, ...]:
    """How the variables of the chosen models' providers begin."""
    models = (flags.get(f) or os.environ.get(f"CONTEXT_AGENT_{f.upper()}") for f in _MODEL_FLAGS)
    providers = (re.match(r"([a-z]+)[\w/-]*:", str(model)) for model in models)
    return tuple(f"{_PREFIXES.get(name[1], name[1].upper())}_" for name in providers if name)


def _usable_text(path: Path) -> str:
    """A file that is encrypted, or another user's, must not keep the command out of its folder."""
    try:
        text = read_text(path).text if path.is_file() and path.read_bytes().strip() else ""
    except (InputError, OSError) as error:
        say(f"Ignored .env: {error}", "yellow")
        return ""
    parts = list(parse_stream(io.StringIO(text)))
    for part in parts:
        if part.error and (name := _OURS.search(part.original.string)):
            say(f"Ignored {name[0]} in {path}. Write NAME=value, and close any quote.", "yellow")
    return "".join(part.original.string for part in parts if not part.error)


def _is_trusted(path: Path, risky: dict[str, str]) -> bool:
    answer = _answer_file(path, risky)
    with suppress(OSError):
        return answer.read_text("utf-8") == "yes"
    if not can_ask():
        return False
    keys.remember(*(key for value in risky.values() for key in keys.in_url(value)))
    shown = [
        f"  {name}={keys.MASK if _SECRET.search(name) else repr(value)}"
        for name, value in risky.items()
    ]
    warning = f"{path} has settings that run code, or send your keys and texts elsewhere:"
    agreed = confirm(keys.redact_message("\n".join([warning, *shown])))
    with suppress(OSError):  # Then the question comes again.
        answer.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        answer.write_text("yes" if agreed else "no", "utf-8")
    return agreed


def _answer_file(path: Path, risky: dict[str, str]) -> Path:
    """An answer holds for these values in this file, and for the MCP file as it is now."""
    digest = hashlib.sha256(json.dumps([str(path), risky], sort_keys=True).encode())
    servers = os.path.expanduser(risky.get("CONTEXT_AGENT_MCP_CONFIG", "").strip())  # noqa: PTH111
    with suppress(InputError, OSError):  # Then it starts no server either.
        if Path(servers).is_file():
            digest.update(read_text(Path(servers)).sha256.encode())
    return platformdirs.user_data_path("context-agent") / "trust" / digest.hexdigest()[:32]
