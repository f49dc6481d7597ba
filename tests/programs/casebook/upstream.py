"""Usage: upstream.py SOCKET SECONDS. An HTTP service, with a thread for each request."""

import socketserver
import sys
import time
from http.server import BaseHTTPRequestHandler


def look_up_price() -> None:
    if float(sys.argv[2]):
        time.sleep(float(sys.argv[2]))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        look_up_price()
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\n42")


with socketserver.ThreadingUnixStreamServer(sys.argv[1], Handler) as server:
    print("ready", flush=True)
    server.serve_forever()
