"""A loopback host for data sets, and the guard that keeps tests away from real ones."""

import hashlib
from urllib.error import URLError
from urllib.parse import urlsplit
from urllib.request import BaseHandler, ProxyHandler, build_opener

from tests.support.loopback import Handler, LoopbackServer


class _LoopbackOnly(BaseHandler):
    def default_open(self, request):
        if urlsplit(request.full_url).hostname not in ("127.0.0.1", "localhost"):
            raise URLError("tests reach no real host")


def loopback_only_opener(*handlers):
    return build_opener(_LoopbackOnly, ProxyHandler({}), *handlers)


class _Handler(Handler):
    def do_GET(self):
        server = self.server
        server.seen.append((self.path, dict(self.headers)))
        entry = server.files.get(self.path, 404)
        if isinstance(entry, int):
            return self._send(entry, {}, b"<html>no</html>")
        if isinstance(entry, str):
            return self._send(302, {"Location": entry}, b"")
        body, headers = entry if isinstance(entry, tuple) else (entry, {})
        headers = {"ETag": f'"{hashlib.sha256(body).hexdigest()}"', **headers}
        if "Range" in self.headers and self.headers["If-Range"] == headers["ETag"]:
            start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
            if start >= len(body):
                return self._send(416, {}, b"")
            headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
            return self._send(206, headers, body[start:])
        return self._send(200, headers, body)

    def _send(self, status, headers, body):
        self.send_head(status, {"Content-Length": len(body), **headers})
        self.wfile.write(body[: self.server.cut_after])


def file_server():
    """`files` maps a path to its bytes, (bytes, headers), a status, or the address that it redirects to."""
    server = LoopbackServer(_Handler)
    server.url, server.files, server.seen, server.cut_after = server.origin, {}, [], None
    return server
