"""A model server on loopback that speaks OpenRouter's dialect of chat completions.

Its model is simple enough to predict. A criterion that says "mentions X" passes when the text has
the word X, and the writer adds one such word to its draft in each cycle. A test changes any role
by assigning a function to `server.roles[name]`, and injects faults through `server.intercept`.
"""

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FRUIT = ("apples", "pears", "plums")


@dataclass
class Call:
    body: dict
    headers: dict
    path: str

    def _said_by(self, role):
        said = (m["content"] for m in self.body["messages"] if m["role"] == role)
        return [s if isinstance(s, str) else "".join(block["text"] for block in s) for s in said]

    @property
    def system(self):
        return "\n".join(self._said_by("system"))

    @property
    def prompt(self):
        return "\n".join(self._said_by("user"))

    @property
    def limit(self):
        return self.body.get("max_tokens") or self.body.get("max_completion_tokens")

    @property
    def tool_results(self):
        return [m["content"] for m in self.body["messages"] if m["role"] == "tool"]

    @property
    def role(self):
        if "Which statement is true" in self.prompt:
            return "confirm"
        openings = {
            "You are a senior expert": "bootstrap",
            "You are a strict reviewer": "judge",
            "You read the text": "judge",
            "You choose tools": "choice",
            "You list what": "items",
            "You coach": "mutator",
            "You improve a prompt": "proposer",
            "You study": "reflector",
            "You keep a playbook": "curator",
        }
        said = self._said_by("system")  # For some models, pydantic-ai puts a note of its own first.
        return next((r for o, r in openings.items() for s in said if s.startswith(o)), "generator")

    def tag(self, name):
        found = re.search(rf"<({name}(?:-\w+)?)>\n(.*?)\n?</\1>", self.prompt, re.DOTALL)
        return found[2] if found else ""

    def ledger(self, criterion):
        """The lines that a judge must account for, by number."""
        asked = rf"The ledger of {criterion}\. .*?<lines>\n(.*?)\n</lines>"
        found = re.search(asked, self.prompt, re.DOTALL)
        lines = re.findall(r"^(\d+)\. (.*)$", found[1] if found else "", re.MULTILINE)
        return {int(number): line for number, line in lines}

    @property
    def criteria(self):
        """What a judge is asked: each name with its wording."""
        return dict(re.findall(r"^- (.+?): PASS if: (.*)$", self.prompt, re.MULTILINE))


@dataclass
class Answer:
    content: str | None
    finish_reason: str = "stop"
    extra: dict = field(default_factory=dict)
    tool_calls: list | None = None
    reasoning_tokens: int = 0
    """Spent unseen before the content, out of the same limit."""
    usage: dict = field(default_factory=dict)
    """In place of the honest counts."""


@dataclass
class Fault:
    """OpenRouter's error envelope. With `inside_200`, as it sends it after an answer has begun."""

    code: int
    message: str = "Something went wrong"
    headers: dict = field(default_factory=dict)
    inside_200: bool = False
    details: dict = field(default_factory=dict)
    """More fields of the error."""


DROP = object()


def calls_tool(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return Answer(
        None, "tool_calls", tool_calls=[{"id": "c1", "type": "function", "function": function}]
    )


def looks_up(name, **arguments):
    """A writer that calls the tool once, and then answers with the fruit and what it was told."""

    def write(call):
        if call.tool_results:
            return f"We sell {', '.join(FRUIT)}. {call.tool_results[-1][:200]}"
        return calls_tool(name, **arguments)

    return write


def proposal(*words, **more):
    criteria = [
        {"name": word, "pass_when": f"It mentions {word}", "fail_when": f"It omits {word}"}
        for word in words
    ]
    return json.dumps({"name": "fruit", "criteria": criteria, **more})


def wanted(wording):
    found = re.search(r"mentions (\w+)", wording)
    return found and found[1]


def write(call):
    if "<skills>" in call.system:
        return '{"skill": "none"}'
    draft = call.tag("draft") or "A note."
    missing = [w for w in re.findall(r"mentions (\w+)", call.prompt) if w not in draft]
    return f"{draft} We sell {missing[0]}." if missing else draft


def judge(call):
    text, verdicts = call.tag("text"), {}
    for name, wording in call.criteria.items():
        word = wanted(wording)
        passes = not word or word in text
        verdicts[name] = {
            "quote": (word or text[:20]) if passes else "",
            "reason": "it is there" if passes else f"no {word}",
            "verdict": "PASS" if passes else "FAIL",
        }
        if lines := call.ledger(name):
            verdicts[name]["claims"] = [{"line": line, "status": "exempt"} for line in lines]
    return json.dumps(verdicts)


def propose(call):
    if "near_misses" in call.system:
        return '{"should_trigger": ["Sell me apples"], "near_misses": ["Paint me apples"]}'
    return '{"candidates": [{"add": "Be brief."}]}'


def confirm(call):
    failure_first = re.search(
        r"^A\. (It omits|This is not true|The text (drops|contradicts))", call.prompt, re.M
    )
    return '{"answer": "B"}' if failure_first else '{"answer": "A"}'


class Server:
    def __init__(self):
        self.calls, self.answered = [], []
        self.roles = {
            "bootstrap": lambda call: proposal(*FRUIT),
            "choice": lambda call: '{"connections": []}',
            "generator": write,
            "judge": judge,
            "confirm": confirm,
            "items": lambda call: '{"items": []}',
            "mutator": lambda call: "Name more fruit.",
            "proposer": propose,
        }
        self.intercept = lambda call: None
        self.tokens = 0
        self.lock = threading.Lock()
        self._http = _Http(("127.0.0.1", 0), _Handler)
        self._http.script = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._http.shutdown()
        self._http.server_close()

    def of(self, role):
        return [call for call in self.calls if call.role == role]

    def says(self, role, *replies):
        """Give these replies in turn, and then the last one again."""
        queue = list(replies)
        self.roles[role] = lambda call: queue.pop(0) if len(queue) > 1 else queue[0]

    def reply_to(self, call):
        with self.lock:
            self.calls.append(call)
        return self.intercept(call) or self.roles[call.role](call)

    def completion(self, call, answer):
        content, finish = answer.content, answer.finish_reason
        most = call.limit or 100_000  # An agent of the user's own may set none.
        reasoned = min(answer.reasoning_tokens, most)
        limit = most - reasoned
        if content and len(content) > 4 * limit:
            content, finish = content[: 4 * limit], "length"
        usage = {
            "prompt_tokens": len(call.system + call.prompt) // 4,
            "completion_tokens": len(content or "") // 4 + reasoned,
        } | answer.usage
        usage["total_tokens"] = sum(usage.values())
        with self.lock:
            self.answered.append(call)
            self.tokens += usage["total_tokens"]
        message = {"role": "assistant", "content": content, "tool_calls": answer.tool_calls}
        choice = {"index": 0, "message": message, "finish_reason": finish, **answer.extra}
        return {
            "id": "gen-1",
            "object": "chat.completion",
            "created": 1,
            "model": call.body["model"],
            "provider": "Scripted",
            "choices": [choice | {"native_finish_reason": finish}],
            "usage": usage,
        }


class _Http(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        import sys

        if not isinstance(sys.exception(), ConnectionError):  # Tests kill their clients.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        sent = self.rfile.read(length := int(self.headers["content-length"]))
        if len(sent) < length:
            return
        call = Call(json.loads(sent), {k.lower(): v for k, v in self.headers.items()}, self.path)
        reply = self.server.script.reply_to(call)
        if reply is DROP:
            self.close_connection = True
        elif isinstance(reply, Fault):
            error = {"error": {"code": reply.code, "message": reply.message, **reply.details}}
            self._send(200 if reply.inside_200 else reply.code, error, reply.headers)
        else:
            answer = reply if isinstance(reply, Answer) else Answer(reply)
            self._send(200, self.server.script.completion(call, answer), {})

    def _send(self, status, body, headers):
        data = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"content-type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
