"""The verifier's model, which says whether one English text follows from another.

Importing this is cheap: PyTorch is loaded only with the model.
"""

import asyncio
import threading
from collections.abc import Callable
from functools import cache, lru_cache
from importlib.util import find_spec
from typing import Any

from .._support.concurrency import DaemonThreads
from .._support.errors import ModelFault, missing_extra
from ..core.claims import Odds
from .local.server import requested_threads

MODEL = "cross-encoder/nli-deberta-v3-base"
REVISION = "6c749ce3425cd33b46d187e45b92bbf96ee12ec7"
"""The thresholds were set on these weights."""
MOST_TOKENS = 512
_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
_turn = threading.Lock()


def installed() -> bool:
    """Whether the `verifier` extra is there."""
    return all(map(find_spec, ("torch", "transformers")))


def require() -> None:
    if not installed():
        raise missing_extra("verifier", "The verifier")


async def load(tell: Callable[[str], None]) -> None:
    """Download the model if this is its first use, and load it. Raises `ModelFault`."""
    from huggingface_hub import try_to_load_from_cache

    if not _loaded.cache_info().currsize:
        is_here = try_to_load_from_cache(MODEL, _FILES[-1], revision=REVISION)
        download = f"Downloading the verifier, {MODEL}, from Hugging Face (0.7 GB, once)"
        tell("Loading the verifier" if is_here else download)
        await asyncio.wrap_future(DaemonThreads().submit(_in_turn, _loaded))


async def odds(premise: str, statement: str) -> Odds | None:
    """`None` if the two are too long for the model. Cutting them could lose a "not"."""
    found: Odds | None = await asyncio.to_thread(_in_turn, _odds, premise, statement)
    return found


def _in_turn(work: Callable[..., Any], *arguments: str) -> Any:
    """One at a time: each call uses every core that it is given."""
    with _turn:
        return work(*arguments)


@lru_cache(maxsize=1024)
def _odds(premise: str, statement: str) -> Odds | None:
    tokenizer, model = _loaded()
    tokens = tokenizer(premise, statement, return_tensors="pt", verbose=False)
    if tokens.input_ids.shape[1] > MOST_TOKENS:
        return None
    chances = model(**tokens).logits[0].softmax(-1).tolist()
    labels = model.config.label2id
    return Odds(chances[labels["entailment"]], chances[labels["contradiction"]])


@cache
def _loaded() -> tuple[Any, Any]:
    threads = requested_threads()
    try:
        import torch
        import transformers
        from huggingface_hub import hf_hub_download

        transformers.logging.disable_progress_bar()
        # A file of a fixed revision is taken from the cache with no look at the network.
        for file in _FILES:
            hf_hub_download(MODEL, file, revision=REVISION)
        here = {"revision": REVISION, "local_files_only": True}
        tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL, **here)
        model = transformers.AutoModelForSequenceClassification.from_pretrained(MODEL, **here)
    except Exception as error:  # The hub, its HTTP client and PyTorch share no narrower base.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelFault(
            f"Cannot download or load the verifier, {MODEL}: {cause.rstrip('.')}.",
            "Check the network and the disk and resume, or turn off {verifier}.",
        ) from error
    if threads:
        torch.set_num_threads(threads)
    return tokenizer, model.requires_grad_(False)
