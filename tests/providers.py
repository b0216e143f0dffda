"""Loopback stand-ins for Anthropic, Gemini and Bedrock, with the scripted model behind them.

Each refuses what its provider is documented or reported to refuse. No real one was run.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from scripted import Call


class Refusal(Exception):
    pass


def nodes(schema):
    yield schema
    children = [*schema.get("properties", {}).values(), schema.get("items")]
    for child in [*children, *schema.get("anyOf", ()), *schema.get("prefixItems", ())]:
        if isinstance(child, dict):
            yield from nodes(child)


def check_for_claude(schema):
    """platform.claude.com/docs/en/build-with-claude/structured-outputs/schema-rules"""
    for node in nodes(schema):
        if refused := node.keys() & {"minLength", "maxLength", "maxItems", "prefixItems", "oneOf"}:
            raise Refusal(f"output_config.format.schema: '{refused.pop()}' is not supported")
        if node.get("minItems", 0) > 1:
            raise Refusal("'minItems' values other than 0 or 1 are not supported")
        if node.get("type") == "object" and node.get("additionalProperties") is not False:
            raise Refusal("'additionalProperties' must be explicitly set to false")


def check_for_gemini(schema):
    for node in nodes(schema):
        if "" in node.get("enum", ()):
            raise Refusal("enum[0]: cannot be empty")
        if "maxItems" in node or node.get("items") is False:
            raise Refusal("Request contains an invalid argument.")


def texts(blocks):
    return [blocks] if isinstance(blocks, str) else [block.get("text", "") for block in blocks]


def anthropic(body, ask):
    if body["max_tokens"] > 128_000:
        raise Refusal("max_tokens: > 128000, which is the maximum allowed number of output tokens")
    if "temperature" in body:
        raise Refusal("`temperature` is deprecated for this model.")
    if json.dumps(body).count('"cache_control"') > 4:
        raise Refusal("A maximum of 4 blocks with cache_control may be provided.")
    check_for_claude(body.get("output_config", {}).get("format", {}).get("schema", {}))
    text, read = ask(body.get("system", ""), body["messages"][0]["content"])
    usage = {"input_tokens": read, "output_tokens": len(text) // 4}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"]}
    if not body.get("stream"):
        content = [{"type": "text", "text": text}]
        return message | {"content": content, "stop_reason": "end_turn", "usage": usage}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def gemini(body, ask):
    settings = body["generationConfig"]
    if settings["maxOutputTokens"] > 65_536:
        raise Refusal("The supported range of maxOutputTokens is from 1 to 65537 (exclusive).")
    check_for_gemini(settings.get("responseJsonSchema", {}))
    system = body.get("systemInstruction", {}).get("parts", "")
    text, read = ask(system, body["contents"][0]["parts"])
    content = {"role": "model", "parts": [{"text": text}]}
    return {
        "candidates": [{"content": content, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": read, "candidatesTokenCount": len(text) // 4},
    }


def bedrock(body, ask):
    if shape := body.get("outputConfig", {}).get("textFormat"):
        check_for_claude(json.loads(shape["structure"]["jsonSchema"]["schema"]))
    text, read = ask(body.get("system", ""), body["messages"][0]["content"])
    written = len(text) // 4
    return {
        "output": {"message": {"role": "assistant", "content": [{"text": text}]}},
        "stopReason": "end_turn",
        "usage": {"inputTokens": read, "outputTokens": written, "totalTokens": read + written},
    }


class StandIn(ThreadingHTTPServer):
    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.bodies, self.refusals = script, [], []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def ask(self, system, prompt):
        """The scripted model's answer, and the tokens that it read."""
        messages = [{"role": "system", "content": text} for text in texts(system)]
        messages.append({"role": "user", "content": "".join(texts(prompt))})
        call = Call({"messages": messages}, {}, "")
        return self.script.reply_to(call), len(call.system + call.prompt) // 4


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.bodies.append(body)
        ends = {"/v1/messages": anthropic, ":generateContent": gemini, "/converse": bedrock}
        [provider] = (ends[end] for end in ends if end in self.path)
        try:
            status, reply = 200, provider(body, self.server.ask)
        except Refusal as refusal:
            self.server.refusals.append(str(refusal))
            status, reply = 400, {"error": {"code": 400, "message": str(refusal)}}
        kind, data = "application/json", json.dumps(reply)
        if isinstance(reply, list):
            kind = "text/event-stream"
            data = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in reply)
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data.encode())

    def log_message(self, *_):
        pass
