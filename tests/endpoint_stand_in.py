"""A stand-in for an OpenAI-compatible server on loopback, with faults to order."""

import json
import math
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-stand-in-0123456789"


@dataclass
class Call:
    body: dict
    at: float

    @property
    def model(self):
        return self.body["model"]

    @property
    def parts(self):
        content = self.body["messages"][-1]["content"]
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    @property
    def text(self):
        return "".join(part["text"] for part in self.parts if part["type"] == "text")

    @property
    def images(self):
        return [part["image_url"]["url"] for part in self.parts if part["type"] == "image_url"]


@dataclass
class Response:
    status: int | None  # None drops the connection
    body: dict | bytes = b""
    headers: dict = field(default_factory=dict)
    after_s: float = 0


DROP = Response(None)


def says(content, chances=None, after_s=0, **message):
    """`chances` are the first token's; `message` takes fields such as reasoning_content."""
    top = [{"token": token, "logprob": math.log(p)} for token, p in (chances or {}).items()]
    choice = {
        "index": 0,
        "finish_reason": "stop",
        "message": {"role": "assistant", "content": content, **message},
        "logprobs": {"content": [{**top[0], "top_logprobs": top}]} if top else None,
    }
    body = {"id": "chatcmpl-1", "object": "chat.completion", "created": 0, "choices": [choice]}
    return Response(200, body, after_s=after_s)


def fails(status, message="It went wrong.", retry_after=0.001, code=None):
    """The short Retry-After spares tests the client's own pauses."""
    body = {"error": {"message": message, "type": "error", "param": None, "code": code}}
    return Response(status, body, {"Retry-After": retry_after})


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # a client that timed out or was killed
            super().handle()

    def do_POST(self):
        arrived, length = time.monotonic(), int(self.headers["Content-Length"])
        if len(content := self.rfile.read(length)) < length:
            raise ConnectionError
        response = self.response_to(Call(json.loads(content), arrived))
        time.sleep(max(0, arrived + response.after_s - time.monotonic()))
        if response.status is None:
            self.close_connection = True
            return
        body = response.body
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(response.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(body)}
        for name, value in (headers | response.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def response_to(self, call):
        server, key = self.server, self.headers.get("Authorization", "").removeprefix("Bearer ")
        if server.remember:
            server.calls.append(call)
        if self.path != "/v1/chat/completions":
            return fails(404, "Not found.")
        if server.key and key != server.key:
            return fails(401, f"Incorrect API key provided: {key}.", code="invalid_api_key")
        response = server.respond(call)
        return response if isinstance(response, Response) else says(response)

    def log_message(self, *args):
        pass


class StandIn(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, respond, key, remember):
        super().__init__(("127.0.0.1", 0), Handler)
        self.respond, self.key, self.remember, self.calls = respond, key, remember, []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.env = {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": KEY}
        self.env |= {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}

    def calls_to(self, model):
        return [call for call in self.calls if call.model == model]


@contextmanager
def endpoint_serving(respond, key=KEY, remember=True):
    """`respond` takes a Call, and gives the reply's text or a Response. A test can replace it."""
    server = StandIn(respond, key, remember)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()


def in_turn(*responses):
    """Gives these one after another, and then the last again."""
    waiting = list(responses)
    return lambda call: waiting.pop(0) if len(waiting) > 1 else waiting[0]
