"""The HTTP server on loopback behind which a model is scripted, recorded or replayed."""

import json
import os
import socket
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Thread
from typing import Any, NamedTuple, Protocol

from askgate.support.files import MIB

MAX_BODY = 256 * MIB
_FRAMING = ("connection", "content-length", "keep-alive", "transfer-encoding")


class Request(NamedTuple):
    method: str
    path: str  # With the query, and without the base URL's own prefix.
    headers: dict[str, str]  # By lower-case name.
    body: bytes


class Response(NamedTuple):
    status: int
    headers: dict[str, str]
    chunks: Iterable[bytes]  # Each is sent as it comes.


class Backend(Protocol):
    def respond(self, request: Request) -> Response:
        """The response to a request. It is called from many threads."""


def json_response(body: object, status: int = 200) -> Response:
    return Response(status, {"content-type": "application/json"}, [json.dumps(body).encode()])


def event_stream(events: Iterable[tuple[str | None, object]]) -> Response:
    """Server-sent events, each with an optional name. Data that is not text is sent as JSON."""
    stream = "".join(
        (f"event: {name}\n" if name else "") + f"data: {data if isinstance(data, str) else json.dumps(data)}\n\n"
        for name, data in events
    )
    return Response(200, {"content-type": "text/event-stream"}, [stream.encode()])


@contextmanager
def serve(backend: Backend) -> Iterator[str]:
    """The base URL of `backend`, whose secret prefix keeps out the machine's other users."""
    with _Server(backend) as server:
        (acceptor := Thread(target=server.accept_until_stopped, daemon=True)).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}{server.prefix}"
        finally:
            server.is_stopped = True
            socket.create_connection(server.socket.getsockname()).close()  # `serve_forever` would have to poll.
            acceptor.join()
            for connection in server.connections.copy():
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)


class _Server(ThreadingTCPServer):  # `HTTPServer` adds only a look-up of the host's name, which can take seconds.
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, backend: Backend) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.backend = backend
        self.prefix = "/" + os.urandom(12).hex()
        self.connections: set[socket.socket] = set()
        self.is_stopped = False

    def accept_until_stopped(self) -> None:
        while not self.is_stopped:
            self.handle_request()

    def process_request(self, request: Any, client_address: Any) -> None:
        self.connections.add(request)
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        self.connections.discard(request)
        super().close_request(request)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Prints nothing. Once a reply has begun, the only way to report a fault is to cut it short."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = default_request_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_: object) -> None:
        pass

    def _exchange(self) -> None:
        try:
            body = self._body()
        except ValueError as error:
            self.close_connection = True
            self._send(_refusal(400, f"not a valid HTTP request: {error}"))
        else:
            self._send(self._response_to(body))

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = _exchange

    def _body(self) -> bytes:
        if "transfer-encoding" not in self.headers:
            return self._read(int(self.headers.get("content-length", 0)), MAX_BODY)
        body = bytearray()
        while size := int(self.rfile.readline(MIB).partition(b";")[0], 16):
            body += self._read(size, MAX_BODY - len(body))
            self.rfile.readline(MIB)
        while self.rfile.readline(MIB).strip():
            pass
        return bytes(body)

    def _read(self, size: int, limit: int) -> bytes:
        if not 0 <= size <= limit:
            raise ValueError(f"a body may hold up to {MAX_BODY // MIB} MiB")
        if len(data := self.rfile.read(size)) < size:
            raise ValueError("the body was cut short")
        return data

    def _response_to(self, body: bytes) -> Response:
        if not self.path.startswith(self.server.prefix):
            return _refusal(404, "nothing is served at this address")
        del self.headers["expect"], self.headers["transfer-encoding"]
        headers = {name.lower(): value for name, value in self.headers.items()}
        path = self.path.removeprefix(self.server.prefix) or "/"
        try:
            return self.server.backend.respond(Request(self.command, path, headers, body))
        except Exception as error:
            return _refusal(500, f"askgate's model endpoint failed: {error!r}")

    def _send(self, response: Response) -> None:
        try:
            self.send_response_only(response.status)
            for name, value in response.headers.items():
                if name.lower() not in _FRAMING:
                    self.send_header(name, value)
            self.send_header("transfer-encoding", "chunked")
            self.end_headers()
            if self.command != "HEAD" and response.status not in (204, 304):
                for chunk in filter(None, response.chunks):
                    self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
                self.wfile.write(b"0\r\n\r\n")
        finally:
            if close := getattr(response.chunks, "close", None):
                close()


def _refusal(status: int, message: str) -> Response:
    response = json_response({"type": "error", "error": {"type": "api_error", "message": message}}, status)
    response.headers["x-should-retry"] = "false"
    return response
