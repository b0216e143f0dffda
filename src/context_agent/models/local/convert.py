"""Write a SmolLM checkpoint as a four-bit GGUF file, with no need for PyTorch."""

import json
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, Self

import gguf
import numpy as np
from numpy.typing import NDArray
from pydantic import AliasChoices, AliasPath, BaseModel, Field, ValidationError, model_validator

from context_agent._support.errors import InputError

Weights = NDArray[np.float32]

_SMOLLM2_VOCABULARY = 49152
_FAMILIES = {
    "llama": (gguf.MODEL_ARCH.LLAMA, "smollm"),
    "smollm3": (gguf.MODEL_ARCH.SMOLLM3, "smaug-bpe"),
}
# llama.cpp learns the form of a tool call from how the chat template writes one. SmolLM3's
# template never does, so without this its calls come back as text.
_ASSISTANT_TURN = r"""{{- content.lstrip("\n") + "<|im_end|>\n" -}}"""
_ASSISTANT_TURN_WITH_CALLS = r"""{{- content.lstrip("\n") -}}
{%- for call in message.tool_calls or [] -%}
{{- '<tool_call>\n{"name": "' ~ call.function.name ~ '", "arguments": ' -}}
{{- call.function.arguments | tojson ~ '}\n</tool_call>' -}}
{%- endfor -%}
{{- "<|im_end|>\n" -}}"""


class Config(BaseModel):
    """The part of config.json that conversion needs. Only SmolLM's is valid."""

    model_type: Literal["llama", "smollm3"]
    vocab_size: int
    hidden_size: int
    intermediate_size: int
    num_hidden_layers: int
    num_attention_heads: int
    num_key_value_heads: int
    max_position_embeddings: int
    rms_norm_eps: float
    rope_theta: float = Field(
        validation_alias=AliasChoices("rope_theta", AliasPath("rope_parameters", "rope_theta"))
    )
    rope_scaling: None = None
    quantization_config: None = None

    @model_validator(mode="after")
    def _has_a_known_tokenizer(self) -> Self:
        # Many models call themselves "llama", and would convert into one that writes nonsense.
        if self.model_type == "llama" and self.vocab_size != _SMOLLM2_VOCABULARY:
            raise ValueError("not SmolLM's vocabulary")
        return self


def read_config(path: Path, name: str) -> Config:
    try:
        return Config.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise InputError(
            f"{name} is not a plain SmolLM checkpoint, the only kind that can be converted. "
            "Name a GGUF of it instead: local:owner/repo/file.gguf."
        ) from error


def convert(folder: Path, name: str, out: Path, advance: Callable[[float], None]) -> None:
    """Write `out`, and tell `advance` the fraction that is done."""
    config = read_config(folder / "config.json", name)
    architecture, pre_tokenizer = _FAMILIES[config.model_type]
    writer = gguf.GGUFWriter(out, gguf.MODEL_ARCH_NAMES[architecture])
    writer.add_name(name)
    _add_shape(writer, config)
    _add_tokenizer(writer, folder, name, pre_tokenizer)

    shards = sorted(folder.glob("model*.safetensors"))
    total, done = sum(shard.stat().st_size for shard in shards), 0
    names = gguf.get_tensor_name_map(architecture, config.num_hidden_layers)
    for shard in shards:
        for key, weights, size in _tensors(shard):
            if "q_proj" in key:
                weights = _pair_rotary_halves(weights, config.num_attention_heads)
            elif "k_proj" in key:
                weights = _pair_rotary_halves(weights, config.num_key_value_heads)
            kind = _precision(key, weights)
            stored = names.get_name(key, try_suffixes=(".weight",))
            if stored is None:
                raise ValueError(f"SmolLM has no tensor {key}")
            writer.add_tensor(stored, gguf.quantize(weights, kind), raw_dtype=kind)
            done += size
            advance(done / total)

    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()
    advance(1)


def _add_shape(writer: gguf.GGUFWriter, config: Config) -> None:
    writer.add_block_count(config.num_hidden_layers)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_rope_freq_base(config.rope_theta)
    writer.add_rope_dimension_count(config.hidden_size // config.num_attention_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_vocab_size(config.vocab_size)


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, name: str, pre_tokenizer: str) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    ids, kinds = tokenizer["model"]["vocab"], {}
    for added in tokenizer["added_tokens"]:
        ids[added["content"]] = added["id"]
        kinds[added["content"]] = (
            gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        )
    tokens = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])

    special = gguf.SpecialVocab(folder, load_merges=True)
    if not isinstance(special.chat_template, str):
        raise InputError(f"{name} has no chat template. Use its instruction-tuned version.")
    special.chat_template = special.chat_template.replace(
        _ASSISTANT_TURN, _ASSISTANT_TURN_WITH_CALLS
    )
    special.add_special_token["bos"] = False
    special.add_to_gguf(writer)


def _tensors(shard: Path) -> Iterator[tuple[str, Weights, int]]:
    """Each tensor's name, values and size on disk. The safetensors library needs PyTorch to read
    bfloat16, which is only the upper half of a float32."""
    with shard.open("rb") as file:
        header_size = int.from_bytes(file.read(8), "little")
        if header_size > shard.stat().st_size:
            raise ValueError(f"{shard.name} is not a safetensors file")
        header = json.loads(file.read(header_size))
        header.pop("__metadata__", None)
        for key, entry in header.items():
            start, end = entry["data_offsets"]
            file.seek(8 + header_size + start)
            dtype = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}[entry["dtype"]]
            values = np.fromfile(file, dtype, math.prod(entry["shape"]))
            if entry["dtype"] == "BF16":
                values = np.left_shift(values, 16, dtype=np.uint32).view(np.float32)
            yield key, values.astype(np.float32, copy=False).reshape(entry["shape"]), end - start


def _pair_rotary_halves(weights: Weights, heads: int) -> Weights:
    """Hugging Face keeps each head's rotary halves apart; GGUF keeps them in pairs."""
    rows, columns = weights.shape
    return weights.reshape(heads, 2, -1, columns).swapaxes(1, 2).reshape(rows, columns)


def _precision(key: str, weights: Weights) -> gguf.GGMLQuantizationType:
    if weights.ndim == 1:
        return gguf.GGMLQuantizationType.F32
    # These choose the next token, so their rounding errors show the most.
    if "embed_tokens" in key or "lm_head" in key:
        return gguf.GGMLQuantizationType.Q8_0
    return gguf.GGMLQuantizationType.Q4_0
