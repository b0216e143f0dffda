import errno
import json

import gguf
import numpy as np
import pytest

from context_agent._support.errors import InputError
from context_agent.models.local.source import CheckpointFolder
from context_agent.models.local.weights import prepare


def prepared(folder):
    steps = []
    return prepare(CheckpointFolder(path=folder), lambda *step: steps.append(step)), steps


def test_conversion_keeps_the_weights_and_pairs_the_rotary_halves(checkpoint, tensors, cache):
    stored = {
        tensor.name: gguf.dequantize(tensor.data, tensor.tensor_type)
        for tensor in gguf.GGUFReader(prepared(checkpoint)[0]).tensors
    }
    assert len(stored) == len(tensors)
    assert np.array_equal(stored["output_norm.weight"], tensors["model.norm.weight"])
    assert np.allclose(stored["token_embd.weight"], tensors["model.embed_tokens.weight"], atol=0.01)
    keys = tensors["model.layers.0.self_attn.k_proj.weight"]
    assert np.allclose(stored["blk.0.attn_k.weight"][:4], keys[[0, 16, 1, 17]], atol=0.13)


def test_a_folder_is_converted_once_and_again_when_it_changes(checkpoint, cache):
    first, steps = prepared(checkpoint)
    assert (steps[0][1], steps[-1][1]) == (0, 1)
    assert prepared(checkpoint) == (first, [])
    (checkpoint / "chat_template.jinja").write_text("{{ messages }}")
    assert prepared(checkpoint)[0] != first


@pytest.mark.parametrize("model_type", ["qwen2", "llama"])
def test_a_checkpoint_of_another_family_is_refused(checkpoint, cache, model_type):
    config = checkpoint / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"model_type": model_type}))
    with pytest.raises(InputError, match="not a plain SmolLM checkpoint"):
        prepared(checkpoint)


def test_a_checkpoint_that_cannot_chat_is_refused(checkpoint, cache):
    (checkpoint / "tokenizer_config.json").write_text("{}")
    with pytest.raises(InputError, match="no chat template"):
        prepared(checkpoint)


@pytest.mark.parametrize("kept", [4, 5000])
def test_a_truncated_checkpoint_is_refused(checkpoint, cache, kept):
    shard = checkpoint / "model.safetensors"
    shard.write_bytes(shard.read_bytes()[:kept])
    with pytest.raises(InputError, match="damaged or incomplete"):
        prepared(checkpoint)


def test_a_full_disk_leaves_no_half_written_model(checkpoint, cache, monkeypatch):
    def fill_disk(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(gguf.GGUFWriter, "write_tensors_to_file", fill_disk)
    with pytest.raises(InputError, match="No space left"):
        prepared(checkpoint)
    assert {file.suffix for file in cache.iterdir()} <= {".lock"}
