"""What the agent starts as askgate's MCP server: it joins its stdin and stdout to the run's socket.

It is run by path, in whatever environment the agent gives it, so it imports only the standard library.
"""

import os
import socket
import sys
from contextlib import suppress
from threading import Event, Thread

_LINGER_S = 30


def _send_input(connection: socket.socket, input_ended: Event) -> None:
    with suppress(OSError):
        while data := os.read(0, 65536):
            connection.sendall(data)
        input_ended.set()
        connection.shutdown(socket.SHUT_WR)


def main(address_file: str) -> None:
    with open(address_file, "rb") as file:
        port, secret = file.read().split()
    input_ended = Event()
    with suppress(OSError), socket.create_connection(("127.0.0.1", int(port))) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.sendall(secret + b"\n")
        Thread(target=_send_input, args=(connection, input_ended), daemon=True).start()
        while data := connection.recv(65536):
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
    # If the run was killed, so will the agent be. Leaving first would have it tell its model that a question failed.
    input_ended.wait(_LINGER_S)


if __name__ == "__main__":
    main(sys.argv[1])
