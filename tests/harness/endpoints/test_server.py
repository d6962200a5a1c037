import socket
import threading
from urllib.parse import urlsplit

import httpx
import pytest

from askgate.harness.endpoints.server import Response, serve


@pytest.fixture
def client():
    with httpx.Client(headers={"X-A": "b"}, timeout=60) as patient:
        yield patient


class Backend:
    def __init__(self, respond):
        self.respond = respond


def echo(request):
    return Response(200, {"x-seen": f"{request.method} {request.path} {request.headers['x-a']}"}, [request.body])


@pytest.mark.parametrize("content", [b"one two", iter([b"one ", b"two"])], ids=["whole", "chunked"])
def test_the_backend_gets_the_request_without_the_prefix(client, content):
    with serve(Backend(echo)) as url:
        response = client.post(f"{url}/v1/x?beta=true", content=content)
    assert (response.headers["x-seen"], response.content) == ("POST /v1/x?beta=true b", b"one two")


def test_a_request_without_the_secret_prefix_never_reaches_the_backend(client):
    with serve(Backend(echo)) as url:
        assert client.post(f"http://{urlsplit(url).netloc}/v1/x").status_code == 404


def test_chunks_are_sent_as_they_come(client):
    first_seen = threading.Event()

    def chunks():
        yield b"first"
        yield b"second" if first_seen.wait(30) else b"too late"

    with serve(Backend(lambda request: Response(200, {}, chunks()))) as url, client.stream("GET", url) as reply:
        received = [(chunk, first_seen.set())[0] for chunk in reply.iter_raw()]
    assert received == [b"first", b"second"]


def test_faults_get_an_error_and_print_nothing(client, capfd):
    with serve(Backend(lambda request: 1 / 0)) as url:
        assert "ZeroDivisionError" in client.get(url).json()["error"]["message"]
        with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as connection:
            connection.sendall(b"nonsense\r\n\r\n")
            assert connection.recv(12) == b"HTTP/1.1 400"
    assert capfd.readouterr() == ("", "")


def test_a_stream_that_breaks_does_not_look_complete(client):
    def chunks():
        yield b"half"
        raise OSError

    with serve(Backend(lambda request: Response(200, {}, chunks()))) as url, pytest.raises(httpx.HTTPError):
        client.get(url)


def test_leaving_hangs_up_on_idle_clients(client):
    with serve(Backend(echo)) as url:
        client.get(url)
    with pytest.raises(httpx.TransportError):
        client.get(url)
