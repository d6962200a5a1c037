"""Reaching a model's endpoint as Claude Code would: through the same proxy, with the same certificates.

httpx reads the proxy variables by other rules, and fails on some values that Claude Code takes.
"""

import atexit
import os
import socket
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from ipaddress import ip_address, ip_network
from threading import Condition

import httpx


class _OpenSSLWork:
    """The slow work that threads do in OpenSSL, which can crash if the process ends in the middle of it.

    Calls run in threads that nobody waits for, so the exit waits for this work, and lets none begin.
    """

    def __init__(self) -> None:
        self._changed = Condition()
        self._connections: list[socket.socket | None] = []
        self._is_finished = False

    @contextmanager
    def doing(self, connection: socket.socket | None = None) -> Iterator[None]:
        with self._changed:
            if self._is_finished:
                raise ConnectionAbortedError("the process is ending")
            self._connections.append(connection)
        try:
            yield
        finally:
            with self._changed:
                self._connections.remove(connection)
                self._changed.notify_all()

    def finish(self) -> None:
        with self._changed:
            self._is_finished = True
            for connection in filter(None, self._connections):
                with suppress(OSError):  # Beneath TLS, so that a handshake with a silent server ends now.
                    socket.socket.shutdown(connection, socket.SHUT_RDWR)
            self._changed.wait_for(lambda: not self._connections, timeout=5)


_openssl = _OpenSSLWork()
atexit.register(_openssl.finish)


class _Connection(ssl.SSLSocket):
    def do_handshake(self, block: bool = False) -> None:
        with _openssl.doing(self):
            super().do_handshake(block)


def client_for(url: httpx.URL, proxy: str | None, environment: Mapping[str, str] = os.environ) -> httpx.Client:
    proxy = None if _is_exempt(url, environment) else proxy
    address = proxy if proxy is None or "://" in proxy else f"http://{proxy}"
    with _openssl.doing():
        certificates = _certificates(environment)
    return httpx.Client(transport=httpx.HTTPTransport(proxy=address, verify=certificates))


def agents_proxy(url: httpx.URL, environment: Mapping[str, str]) -> str | None:
    """The proxy that Claude Code would use. It takes either variable for either scheme, and no SOCKS in ALL_PROXY."""
    other_scheme = () if _is_loopback(url) else ("https", "http")
    general = _variable("all", environment)
    chosen = next(filter(None, (_variable(kind, environment) for kind in (url.scheme, *other_scheme))), None)
    return chosen or (None if general.startswith("socks") else general or None)


def usual_proxy(url: httpx.URL) -> str | None:
    return None if _is_loopback(url) else _variable(url.scheme) or _variable("all") or None


def _variable(kind: str, environment: Mapping[str, str] = os.environ) -> str:
    return environment.get(f"{kind}_proxy") or environment.get(f"{kind.upper()}_PROXY", "")


def _is_loopback(url: httpx.URL) -> bool:
    return any(_covers(entry, url) for entry in ("localhost", "127.0.0.0/8", "::1"))


def _is_exempt(url: httpx.URL, environment: Mapping[str, str]) -> bool:
    return any(_covers(entry, url) for entry in _variable("no", environment).lower().replace(",", " ").split())


def _covers(entry: str, url: httpx.URL) -> bool:
    """Whether an entry of NO_PROXY names the host: as `*`, a domain, an address or a network, with or without port."""
    name = entry.removesuffix(f":{url.port or (443 if url.scheme == 'https' else 80)}").strip("[]").lstrip("*.")
    with suppress(ValueError):
        return ip_address(url.host) in ip_network(name, strict=False)
    return entry == "*" or f".{url.host}".endswith(f".{name}")


def _certificates(environment: Mapping[str, str]) -> ssl.SSLContext:
    """The authorities that the agent trusts: also the system's, and those that a company adds for its own proxy."""
    context = httpx.create_ssl_context()
    context.sslsocket_class = _Connection
    context.load_default_certs()
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # Python 3.13 would refuse many a company's authority.
    if extra := environment.get("NODE_EXTRA_CA_CERTS"):
        with suppress(OSError):  # The agent goes on without an unreadable file, too.
            context.load_verify_locations(extra)
    if certificate := environment.get("CLAUDE_CODE_CLIENT_CERT"):
        passphrase = environment.get("CLAUDE_CODE_CLIENT_KEY_PASSPHRASE", "")  # With None, OpenSSL would prompt.
        with suppress(OSError):
            context.load_cert_chain(certificate, environment.get("CLAUDE_CODE_CLIENT_KEY"), passphrase)
    return context
