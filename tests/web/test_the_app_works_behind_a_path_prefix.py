import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.photos import save_photos

PREFIX = "/museum/photos"


@pytest.fixture
def proxy(gateway):
    class StripPrefix(BaseHTTPRequestHandler):
        def forward(self):
            if not self.path.startswith(f"{PREFIX}/"):
                return self.send_error(404)
            upstream = HTTPConnection(urlsplit(gateway.url).netloc)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            upstream.request(self.command, self.path.removeprefix(PREFIX), body, dict(self.headers))
            answer = upstream.getresponse()
            self.send_response_only(answer.status)
            for header in answer.getheaders():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(answer.read())
            return upstream.close()

        do_GET = do_POST = forward

    class Proxy(ThreadingHTTPServer):
        request_queue_size = 64

    with Proxy(("127.0.0.1", 0), StripPrefix) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield f"http://127.0.0.1:{server.server_port}{PREFIX}"
        server.shutdown()


def test_pictures_show_and_the_cookie_stays_within_the_prefix(
    proxy, visit, collection, folder, import_folder
):
    save_photos(folder, 1)
    import_folder()
    page = visit(url=proxy).open(collection)
    expect(page.locator(".mount.loaded")).to_have_count(1)
    assert [cookie["path"] for cookie in page.context.cookies()] == [PREFIX]
