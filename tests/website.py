"""A web server on loopback that answers each path as a test tells it to."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Page:
    body: bytes | dict = b""
    status: int = 200
    headers: dict = field(default_factory=dict)

    def __call__(self, request):
        body = self.body if isinstance(self.body, bytes) else json.dumps(self.body).encode()
        request.start(self.status, {"Content-Length": len(body), **self.headers})
        request.wfile.write(body)


def redirect(to):
    return Page(status=302, headers={"Location": to})


def hang(request):
    request.server.closing.wait()


def trickle(request):
    request.start(200, {})
    while not request.server.closing.wait(0.01):
        request.wfile.write(b" ")


def die(request):
    request.start(200, {"Content-Length": 1000})
    request.wfile.write(b'{"resourceType": "Bun')


def flood(request):
    request.start(200, {})
    while not request.server.closing.is_set():
        request.wfile.write(b" " * 1_000_000)


class _Request(BaseHTTPRequestHandler):
    def do_GET(self):
        pages = self.server.pages
        self.server.requests.append(self)
        page = pages.get(self.path) or pages.get(self.path.partition("?")[0], Page(status=404))
        with suppress(ConnectionError):
            (page if callable(page) else Page(page))(self)

    def start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


class Website(ThreadingHTTPServer):
    """`pages` maps a path, with or without its query, to bytes, JSON or a function."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Request)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages, self.requests, self.closing = {}, [], threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.002], daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()
