"""A small HTTP/1.1 server on loopback.

It sits on bare sockets because every scripted run waits for it: `http.server` is slow to import and to stop.
"""

import json
import os
import selectors
import socket
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase
from typing import NamedTuple, Protocol

from askgate.support.files import MIB

MAX_BODY = 256 * MIB
_MAX_LINE = 64 * 1024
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
        """Called from many threads."""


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
    """Serve `backend` and yield the base URL, whose secret prefix keeps out the machine's other users."""
    server = _Server(backend, "/" + os.urandom(12).hex())
    wake, woken = socket.socketpair()
    with socket.create_server(("127.0.0.1", 0), backlog=128) as listener, wake, woken:
        acceptor = threading.Thread(target=server.accept, args=(listener, woken), daemon=True)
        acceptor.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}{server.prefix}"
        finally:
            wake.send(b".")
            acceptor.join()
            server.hang_up()


class _Server:
    def __init__(self, backend: Backend, prefix: str) -> None:
        self.prefix = prefix
        self._backend = backend
        self._connections: set[socket.socket] = set()

    def accept(self, listener: socket.socket, woken: socket.socket) -> None:
        listener.setblocking(False)
        with selectors.DefaultSelector() as selector:
            selector.register(listener, selectors.EVENT_READ)
            selector.register(woken, selectors.EVENT_READ)
            while all(key.fileobj is listener for key, _ in selector.select()):
                with suppress(OSError):
                    connection, _ = listener.accept()
                    self._connections.add(connection)
                    threading.Thread(target=self._converse, args=(connection,), daemon=True).start()

    def hang_up(self) -> None:
        for connection in self._connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _converse(self, connection: socket.socket) -> None:
        # Once a reply has begun, the only way to report a fault is to cut it short.
        with suppress(Exception), connection, connection.makefile("rb") as reader:
            connection.setblocking(True)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while reader.peek(1):
                try:
                    request = _read_request(reader, connection)
                except ValueError as error:
                    _send(connection, _refusal(400, f"not a valid HTTP request: {error}"))
                    break
                _send(connection, self._respond(request), with_body=request.method != "HEAD")
                if request.headers.get("connection", "").lower() == "close":
                    break
        self._connections.discard(connection)

    def _respond(self, request: Request) -> Response:
        if not request.path.startswith(self.prefix):
            return _refusal(404, "nothing is served at this address")
        try:
            return self._backend.respond(request._replace(path=request.path[len(self.prefix) :] or "/"))
        except Exception as error:
            return _refusal(500, f"askgate's model endpoint failed: {error!r}")


def _refusal(status: int, message: str) -> Response:
    response = json_response({"type": "error", "error": {"type": "api_error", "message": message}}, status)
    response.headers["x-should-retry"] = "false"
    return response


def _read_request(reader: BufferedIOBase, connection: socket.socket) -> Request:
    method, path, _version = reader.readline(_MAX_LINE).decode("latin-1").split()
    headers = {}
    while line := reader.readline(_MAX_LINE).decode("latin-1").strip():
        name, _, value = line.partition(":")
        headers[name.lower()] = value.strip()
    if headers.pop("expect", None):
        connection.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
    if not headers.pop("transfer-encoding", None):
        return Request(method, path, headers, _read(reader, int(headers.get("content-length", 0)), MAX_BODY))
    body = bytearray()
    while size := int(reader.readline(_MAX_LINE).partition(b";")[0], 16):
        body += _read(reader, size, MAX_BODY - len(body))
        reader.readline(_MAX_LINE)
    while reader.readline(_MAX_LINE).strip():
        pass
    return Request(method, path, headers, bytes(body))


def _read(reader: BufferedIOBase, size: int, limit: int) -> bytes:
    if not 0 <= size <= limit:
        raise ValueError(f"a body may hold up to {MAX_BODY // MIB} MiB")
    data = reader.read(size)
    if len(data) < size:
        raise ValueError("the body was cut short")
    return data


def _send(connection: socket.socket, response: Response, *, with_body: bool = True) -> None:
    headers = [f"{name}: {value}" for name, value in response.headers.items() if name.lower() not in _FRAMING]
    status = f"HTTP/1.1 {response.status} {'OK' if response.status < 400 else 'Error'}"
    try:
        connection.sendall("\r\n".join([status, *headers, "transfer-encoding: chunked", "", ""]).encode())
        if with_body and response.status not in (204, 304):
            for chunk in filter(None, response.chunks):
                connection.sendall(b"%x\r\n%b\r\n" % (len(chunk), chunk))
            connection.sendall(b"0\r\n\r\n")
    finally:
        if close := getattr(response.chunks, "close", None):
            close()
