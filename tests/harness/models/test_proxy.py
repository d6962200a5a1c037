import ssl
import subprocess
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from askgate.harness.models import proxy
from askgate.harness.models.server import Request


class NoContent(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(204)
        self.end_headers()


@pytest.mark.parametrize(("is_trusted", "status"), [(True, 204), (False, 502)])
def test_it_trusts_the_authority_that_the_agent_is_told_to(tmp_path, monkeypatch, is_trusted, status):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", "key", "-out", "cert"], cwd=tmp_path, capture_output=True, check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", str(tmp_path / ("cert" if is_trusted else "missing")))
    with HTTPServer(("127.0.0.1", 0), NoContent) as server, proxy._client.__wrapped__() as client:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        Thread(target=server.handle_request, daemon=True).start()
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"https://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(proxy, "_client", lambda: client)
        assert proxy.Proxy().respond(Request("GET", "/", {}, b"")).status == status
