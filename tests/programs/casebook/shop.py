"""A WSGI app that asks the service at $UPSTREAM for each page."""

import os
import socket
from collections.abc import Callable


def ask_for_price() -> bytes:
    with socket.socket(socket.AF_UNIX) as upstream:
        upstream.connect(os.environ["UPSTREAM"])
        upstream.sendall(b"GET / HTTP/1.0\r\n\r\n")
        return upstream.recv(1000)


def app(_: object, start: Callable[[str, list[tuple[str, str]]], object]) -> list[bytes]:
    price = ask_for_price() if "UPSTREAM" in os.environ else b"42"
    start("200 OK", [("Content-Length", str(len(price)))])
    return [price]
