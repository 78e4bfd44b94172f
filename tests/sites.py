"""Web servers on loopback, for the product to fetch from and post to."""

import io
import json
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

ALLOWED = "127.0.0.1"
NOT_ALLOWED = "127.0.0.2"


@dataclass
class Call:
    path: str
    query: dict
    headers: Message
    body: bytes
    at: float = field(default_factory=time.monotonic)


@dataclass
class Answer:
    body: bytes | Iterable[bytes] = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


def jpeg(picture):
    picture.save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()


def in_turn(*answers):
    """The last one stays."""
    left = list(answers)
    return lambda call: left.pop(0) if len(left) > 1 else left[0]


class Site(ThreadingHTTPServer):
    def __init__(self, host=ALLOWED):
        super().__init__((host, 0), _Handler)
        self.url = f"http://{host}:{self.server_port}"
        self.pages = {}
        self.calls = []
        self.connections = 0

    def server_bind(self):
        # The base class would look up this machine's name.
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def verify_request(self, request, client_address):
        self.connections += 1
        return True

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def serve(self, path, answer):
        """Bytes, a JSON object, an `Answer`, or a function from a `Call` to one. `/a/` also serves `/a/...`."""
        self.pages[path] = answer
        return self.url + path

    def paths(self):
        return [call.path for call in self.calls]

    def answer(self, call):
        self.calls.append(call)
        folder = "/".join(call.path.split("/")[:2]) + "/"
        found = self.pages.get(call.path, self.pages.get(folder, Answer(status=404)))
        found = found(call) if callable(found) else found
        found = json.dumps(found).encode() if isinstance(found, dict) else found
        return found if isinstance(found, Answer) else Answer(found)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.answer(Call(unquote(url.path), dict(parse_qsl(url.query)), self.headers, body))
        whole = isinstance(answer.body, bytes)
        framing = {"Content-Length": len(answer.body)} if whole else {"Connection": "close"}
        self.send_response(answer.status)
        for name, value in (framing | answer.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        for piece in [answer.body] if whole else answer.body:
            self.wfile.write(piece)

    do_POST = do_GET

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *arguments):
        pass
