"""A made-up Claude account, and a stand-in for the provider's servers: a proxy on loopback that forwards nothing."""

import json
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from askgate.harness.endpoints.server import Request, json_response

_SCOPES = ["user:inference", "user:profile", "user:sessions:claude_code"]
_NAMES = "subjectAltName=DNS:api.anthropic.com,DNS:platform.claude.com,DNS:console.anthropic.com"


def log_in(*, expires_in_s=9999, plan="enterprise"):
    """As `claude auth login` leaves the home folder. Returns the file that holds the tokens."""
    tokens = {
        "accessToken": "made-up-access",
        "refreshToken": "made-up-refresh",
        "expiresAt": int(time.time() + expires_in_s) * 1000,
        "scopes": _SCOPES,
        "subscriptionType": plan,
    }
    account = {"accountUuid": "a" * 32, "emailAddress": "ann@example.test", "organizationUuid": "b" * 32}
    (Path.home() / ".claude.json").write_text(json.dumps({"oauthAccount": account, "hasCompletedOnboarding": True}))
    file = Path.home() / ".claude/.credentials.json"
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps({"claudeAiOauth": tokens}))
    return file


class Servers:
    def __init__(self, model, managed):
        self.model, self.managed = model, managed
        self.requests = []
        self.variables = {}  # They send the agent here.

    def respond(self, request):
        self.requests.append(request)
        if request.path.startswith("/v1/messages"):
            return self.model.respond(request)
        if request.path.endswith("/oauth/token"):
            tokens = {"access_token": "new-access", "refresh_token": "new-refresh"}
            return json_response(tokens | {"expires_in": 9999, "scope": " ".join(_SCOPES)})
        if request.path.startswith("/api/claude_code/settings") and self.managed:
            return json_response({"uuid": "c" * 32, "checksum": "sha256:0", "settings": self.managed})
        return json_response({}, 404 if self.managed else 400)  # With 404, the server would say that there are none.


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        with suppress(OSError), self.server.tls.wrap_socket(self.connection, server_side=True) as inside:
            _Handler(inside, self.client_address, self.server)
        self.close_connection = True

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.backend.respond(Request(self.command, self.path, headers, body))
        data = b"".join(response.chunks)
        self.send_response(response.status)
        for name, value in (response.headers | {"content-length": len(data)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST

    def log_message(self, *_):
        pass


@contextmanager
def providers_servers(folder, model, managed=None):
    """`managed` are the settings of the user's organisation."""
    key, certificate = folder / "servers.key", folder / "servers.pem"
    make = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext {_NAMES}"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        server.tls.load_cert_chain(certificate, key)
        server.backend = servers = Servers(model, managed)
        servers.variables = {
            "HTTPS_PROXY": f"http://127.0.0.1:{server.server_port}",
            "NODE_EXTRA_CA_CERTS": str(certificate),
        }
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield servers
        finally:
            server.shutdown()
