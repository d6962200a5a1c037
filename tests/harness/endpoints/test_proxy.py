import json
import ssl
import subprocess
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import httpx
import pytest

from askgate.harness.endpoints import proxy
from askgate.harness.endpoints.server import Request
from askgate.llm import http_client
from tests.kit.model import scripted_model
from tests.kit.projects import write_project
from tests.kit.runs import DONE, login


class NoContent(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        self.send_response(204)
        self.end_headers()


@contextmanager
def listening(context=None):
    with HTTPServer(("127.0.0.1", 0), NoContent) as server:
        server.paths, server.address = [], f"127.0.0.1:{server.server_port}"
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def status_through_the_proxy(monkeypatch):
    def get(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))
        proxy._client.cache_clear()
        return proxy.Proxy().respond(Request("GET", "/", {}, b"")).status

    return get


@pytest.fixture
def tls(tmp_path):
    """For a server. Its certificate and locked key serve the client as well."""
    make = "openssl req -x509 -newkey rsa:2048 -passout pass:made-up -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", "key", "-out", "cert"], cwd=tmp_path, capture_output=True, check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key", "made-up")
    context.load_verify_locations(tmp_path / "cert")
    return context


@pytest.mark.slow
@pytest.mark.parametrize(("trusted", "status"), [("cert", 204), ("missing", 502)])
def test_it_trusts_the_authority_that_the_agent_is_told_to(tmp_path, tls, status_through_the_proxy, trusted, status):
    with listening(tls) as server:
        variables = {"ANTHROPIC_BASE_URL": f"https://{server.address}", "NODE_EXTRA_CA_CERTS": tmp_path / trusted}
        assert status_through_the_proxy(**variables) == status


@pytest.mark.parametrize(("passphrase", "status"), [("made-up", 204), ("", 502)])
def test_it_shows_the_agents_client_certificate(tmp_path, tls, status_through_the_proxy, passphrase, status):
    tls.verify_mode = ssl.CERT_REQUIRED
    variables = dict.fromkeys(("NODE_EXTRA_CA_CERTS", "CLAUDE_CODE_CLIENT_CERT"), tmp_path / "cert")
    variables |= {"CLAUDE_CODE_CLIENT_KEY": tmp_path / "key", "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE": passphrase}
    with listening(tls) as server:
        assert status_through_the_proxy(ANTHROPIC_BASE_URL=f"https://{server.address}", **variables) == status


@pytest.mark.parametrize(("exempt", "is_proxied"), [("[::1]", True), ("a, 127.0.0.0/8", False), ("*", False)])
def test_it_goes_through_the_companys_proxy_unless_exempt(status_through_the_proxy, exempt, is_proxied):
    with listening() as upstream, listening() as company:
        variables = {"ANTHROPIC_BASE_URL": f"http://{upstream.address}", "HTTP_PROXY": f"http://{company.address}"}
        assert status_through_the_proxy(NO_PROXY=exempt, **variables) == 204
    assert (len(company.paths), len(upstream.paths)) == (is_proxied, not is_proxied)


@pytest.mark.parametrize(
    ("entry", "url", "covered"),
    [
        ("[::1]", "http://[::1]:8080", True),
        ("[::1]:8080", "http://[::1]:8080", True),
        (".example.com", "https://api.example.com", True),
        ("*.example.com", "https://api.example.com", True),
        ("example.com:443", "https://example.com", True),
        ("example.com:8443", "https://example.com", False),
        ("ample.com", "https://example.com", False),
    ],
)
def test_entries_of_no_proxy(entry, url, covered):
    assert http_client._covers(entry, httpx.URL(url)) is covered


@pytest.mark.agent
def test_record_works_with_proxy_variables_that_the_agent_takes(askgate, tmp_path):
    with scripted_model({"turns": [DONE]}, tmp_path) as model, listening() as unused:
        env = login(model) | {"ALL_PROXY": f"socks5://{unused.address}", "NO_PROXY": "[::1]"}
        askgate("record", write_project(tmp_path, [], model_script=None), env=env)
    assert len(json.loads((tmp_path / "cassettes/report.cassette.json").read_text())["responses"]) == 1


@pytest.mark.agent
def test_a_recording_that_saw_no_model_request_cannot_be_rerun(askgate, tmp_path):
    with scripted_model({"turns": [DONE]}, tmp_path) as model:
        env = {"CLAUDE_CODE_USE_ANTHROPIC_AWS": "1", "ANTHROPIC_AWS_BASE_URL": model.url, "AWS_REGION": "made-up"}
        env |= {"ANTHROPIC_AWS_API_KEY": "dummy", "ANTHROPIC_AWS_WORKSPACE_ID": "made-up"}
        done = askgate("record", write_project(tmp_path, [], model_script=None), env=env | login(model))
    assert "`replay --rerun` will not be possible" in done.stderr
    askgate("replay", tmp_path)
    assert "--rerun is not available" in askgate("replay", tmp_path, "--rerun", code=2).stderr
