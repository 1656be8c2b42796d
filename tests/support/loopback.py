"""What the tests' HTTP servers share."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class LoopbackServer(ThreadingHTTPServer):
    """Serves on a free port from when it is made until its `with` block ends."""

    request_queue_size = 2048

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def read_json(self):
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))

    def send_head(self, status, headers):
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


class OpenAIServer(LoopbackServer):
    """Keeps the body of each request in `requests`."""

    def __init__(self, handler):
        super().__init__(handler)
        self.url = f"{self.origin}/v1"
        self.requests = []

    def model(self, name, label=None):
        return f"{label or name}=openai/{name}@{self.url}"

    def handle_error(self, request, client_address):
        """A client that hangs up is no fault of the server's."""


class OpenAIHandler(Handler):
    """A subclass has `respond`, from a request's body to a status and a JSON document."""

    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_POST(self):
        body = self.read_json()
        self.server.requests.append(body)
        status, document = self.respond(body)
        self.send_json(status, json.dumps(document))

    def send_json(self, status, text):
        payload = text.encode()
        self.send_head(status, {"Content-Type": "application/json", "Content-Length": len(payload)})
        self.wfile.write(payload)
