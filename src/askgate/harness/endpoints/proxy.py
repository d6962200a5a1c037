"""Passing an agent's model calls on to its real provider."""

from collections.abc import Iterator
from functools import cache

import httpx

from askgate.harness.endpoints.server import Request, Response, json_response
from askgate.llm.claude_login import users_login
from askgate.llm.http_client import agents_proxy, client_for

_NOT_PASSED_ON = ("host", "connection", "content-length", "accept-encoding", "content-encoding")
_TIMEOUT = httpx.Timeout(600, connect=30)


class Proxy:
    def __init__(self) -> None:
        login = users_login()
        self._upstream, self._environment = login.endpoint, frozenset(login.variables.items())

    def respond(self, request: Request) -> Response:
        headers, url = _passed_on(request.headers), self._upstream + request.path
        try:
            client = _client(self._upstream, self._environment)
            outgoing = client.build_request(
                request.method, url, headers=headers, content=request.body, timeout=_TIMEOUT
            )
            response = client.send(outgoing, stream=True)
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            problem = {"type": "api_error", "message": f"askgate cannot reach the model's endpoint: {error}"}
            return json_response({"type": "error", "error": problem}, 502)
        return Response(response.status_code, _passed_on(dict(response.headers)), _body(response))


@cache
def _client(upstream: str, variables: frozenset[tuple[str, str]]) -> httpx.Client:
    url, environment = httpx.URL(upstream), dict(variables)
    return client_for(url, agents_proxy(url, environment), environment)


def _passed_on(headers: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if name.lower() not in _NOT_PASSED_ON}


def _body(response: httpx.Response) -> Iterator[bytes]:
    try:
        yield from response.iter_bytes()
    finally:
        response.close()
