# SPDX-License-Identifier: GPL-2.0
"""usage: server.py PORT

A web server on the loopback address that forks for each request.
"""
import json
import sys
from http.server import BaseHTTPRequestHandler
from socketserver import ForkingTCPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        body = json.dumps({"headers": sorted(self.headers.items()),
                           "items": [{"id": n, "name": f"item {n:x}"} for n in range(200)]})
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


ForkingTCPServer.allow_reuse_address = True
ForkingTCPServer.request_queue_size = 100
ForkingTCPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
