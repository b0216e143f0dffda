import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import numpy as np
import pytest

WIDTH = 64
LAYER = {
    "input_layernorm": (WIDTH,),
    "post_attention_layernorm": (WIDTH,),
    "self_attn.q_proj": (WIDTH, WIDTH),
    "self_attn.k_proj": (WIDTH // 2, WIDTH),
    "self_attn.v_proj": (WIDTH // 2, WIDTH),
    "self_attn.o_proj": (WIDTH, WIDTH),
    "mlp.gate_proj": (WIDTH, WIDTH),
    "mlp.up_proj": (WIDTH, WIDTH),
    "mlp.down_proj": (WIDTH, WIDTH),
}


@pytest.fixture
def tensors():
    """Random weights that bfloat16 holds exactly."""
    shapes = {"embed_tokens": (258, WIDTH), "norm": (WIDTH,)}
    shapes |= {f"layers.0.{name}": shape for name, shape in LAYER.items()}
    random = np.random.default_rng(0)
    return {
        f"model.{name}.weight": (random.integers(-64, 64, shape) / 64).astype(np.float32)
        for name, shape in shapes.items()
    }


@pytest.fixture
def checkpoint(tmp_path, tensors):
    """A one-layer SmolLM3 whose tokens are bytes."""
    folder = tmp_path / "tiny"
    folder.mkdir()
    header, data = {}, b""
    for name, values in tensors.items():
        raw = (values.view(np.uint32) >> 16).astype("<u2").tobytes()
        offsets = [len(data), len(data) + len(raw)]
        header[name] = {"dtype": "BF16", "shape": values.shape, "data_offsets": offsets}
        data += raw
    head = json.dumps(header).encode()
    (folder / "model.safetensors").write_bytes(len(head).to_bytes(8, "little") + head + data)

    letters = [*range(33, 127), *range(161, 173), *range(174, 324)]
    vocab = {chr(letter): number for number, letter in enumerate(letters)} | {"ab": 256}
    files = {
        "config.json": {
            "model_type": "smollm3",
            "vocab_size": 258,
            "hidden_size": WIDTH,
            "intermediate_size": WIDTH,
            "num_hidden_layers": 1,
            "num_attention_heads": 2,
            "num_key_value_heads": 1,
            "max_position_embeddings": 2048,
            "rms_norm_eps": 1e-6,
            "rope_theta": 10000,
            "bos_token_id": 257,
            "eos_token_id": 257,
        },
        "tokenizer.json": {
            "model": {"vocab": vocab, "merges": ["a b"]},
            "added_tokens": [{"id": 257, "content": "<|im_end|>", "special": True}],
        },
        "tokenizer_config.json": {
            "chat_template": "{% for m in messages %}{{ m.content }}<|im_end|>{% endfor %}"
        },
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    return folder


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """Where converted models go, for this test alone."""
    from platformdirs import user_cache_path

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("CONTEXT_AGENT_LOCAL_THREADS", "1")
    return user_cache_path("context-agent") / "models"


class HubHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        path, folder, status = urlsplit(self.path).path, self.server.folder, 200
        if path == f"/api/models/{self.server.repo}/tree/main":
            listing = [
                {"type": "file", "path": file.name, "size": file.stat().st_size, "oid": "0"}
                for file in folder.iterdir()
            ]
            body = json.dumps(listing).encode()
        elif path.startswith(f"/{self.server.repo}/resolve/"):
            name = path.rpartition("/")[2]
            self.server.asked.add(name)
            body = (folder / name).read_bytes()
        else:
            status, body = 404, b""
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", "a" * 40)
        self.end_headers()
        return body

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(checkpoint, cache, tmp_path, monkeypatch):
    """A Hugging Face on loopback, whose one repository is the checkpoint's folder."""
    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.folder, server.asked, server.repo = checkpoint, set(), f"owner/{tmp_path.name}"
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hf" / "hub"))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def stop_workers():
    yield
    from context_agent.models.local import server

    while server._started:
        server._stop(server._started.popitem()[1][0])
