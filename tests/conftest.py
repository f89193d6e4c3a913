import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Handler(SimpleHTTPRequestHandler):
    """Serves a folder. /broken promises more bytes than it sends."""

    def do_GET(self):
        if self.path != "/broken":
            return super().do_GET()
        self.send_response(200)
        self.send_header("Content-Length", "1000")
        self.end_headers()
        self.wfile.write(b"half")

    def log_message(self, *args):
        pass


@pytest.fixture
def server(tmp_path):
    """A folder, and the loopback address at which it is served."""
    folder = tmp_path / "served"
    folder.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as httpd:
        threading.Thread(target=httpd.serve_forever, args=[0.01], daemon=True).start()
        yield folder, f"http://127.0.0.1:{httpd.server_port}/"
        httpd.shutdown()


@pytest.fixture
def cold(tmp_path, monkeypatch):
    """An empty cache, and no corpora."""
    monkeypatch.setenv("DIALOGKIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("DIALOGKIT_DATA", raising=False)
    monkeypatch.delenv("DIALOGKIT_REQUIRE_CORPORA", raising=False)
    return tmp_path / "cache"
