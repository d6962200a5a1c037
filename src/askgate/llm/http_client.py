"""Reaching a model's endpoint as Claude Code would: through the same proxy, with the same certificates.

httpx reads the proxy variables by other rules, and fails on some values that Claude Code takes.
"""

import atexit
import os
import ssl
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address, ip_network
from threading import Lock

import httpx

# Calls run in threads that nobody waits for, and OpenSSL crashes if the process ends while one loads certificates.
_LOADING_CERTIFICATES = Lock()
atexit.register(_LOADING_CERTIFICATES.acquire)


def client_for(url: httpx.URL, proxy: str | None, environment: Mapping[str, str] = os.environ) -> httpx.Client:
    proxy = None if _is_exempt(url, environment) else proxy
    address = proxy if proxy is None or "://" in proxy else f"http://{proxy}"
    with _LOADING_CERTIFICATES:
        certificates = _certificates(environment)
    return httpx.Client(transport=httpx.HTTPTransport(proxy=address, verify=certificates))


def agents_proxy(url: httpx.URL, environment: Mapping[str, str]) -> str | None:
    """Claude Code takes either variable for either scheme, and ignores a SOCKS proxy in ALL_PROXY."""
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
    """The agent also trusts the system's authorities, and those that a company adds for its own proxy."""
    context = httpx.create_ssl_context()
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
