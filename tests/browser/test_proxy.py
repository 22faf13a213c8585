"""Behind a TLS proxy at /lab/study/, with STUDYAPP_URL as the only setting."""

import shutil
import ssl
import subprocess
import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.studies import RATINGS
from tests.conftest import missing
from tests.installation import Installation

pytestmark = pytest.mark.browser

PREFIX = "/lab/study"
PASSWORD = "correct-horse-battery"


class Forward(BaseHTTPRequestHandler):
    def forward(self):
        if not self.path.startswith(f"{PREFIX}/"):
            self.server.strays.append(self.path)
            self.send_error(404)
            return
        path = self.path.removeprefix(PREFIX) if self.server.strips else self.path
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        upstream = HTTPConnection(self.server.upstream)
        upstream.request(self.command, path, body, dict(self.headers))
        reply = upstream.getresponse()
        self.send_response_only(reply.status)
        for name, value in reply.getheaders():
            if name.lower() not in ("connection", "transfer-encoding"):
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.read())
        upstream.close()

    do_GET = do_POST = do_PUT = forward


class Proxy(ThreadingHTTPServer):
    request_queue_size = 64


@pytest.fixture(scope="module")
def proxy(tmp_path_factory, plain_dataset):
    if not shutil.which("openssl"):
        missing("openssl is not on PATH, and the proxy needs a certificate")
    folder = tmp_path_factory.mktemp("proxy")
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key -out cert"
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "cert", folder / "key")

    server = Proxy(("127.0.0.1", 0), Forward)
    server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    server.url = f"https://127.0.0.1:{server.server_port}{PREFIX}/"
    server.installation = installation = Installation(folder)
    installation.env |= {"STUDYAPP_URL": server.url, "DJANGO_SUPERUSER_PASSWORD": PASSWORD}
    installation.run("import_dataset", plain_dataset, "--study", "plain", "--open")
    installation.run(
        "createsuperuser", "--noinput", "--username", "ada", "--email", "a@example.org"
    )
    with server, installation.serve() as url:
        server.upstream = urlsplit(url).netloc
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
    installation.remove()


@pytest.mark.parametrize("strips", [True, False], ids=["prefix stripped", "prefix passed on"])
def test_answers_images_and_login_stay_under_the_prefix(proxy, visit, strips):
    proxy.strips, proxy.strays = strips, []
    visitor = visit("keyboard", ignore_https_errors=True)
    page = visitor.page
    visitor.consent(f"{proxy.url}s/plain")
    visitor.sees("How it works")
    visitor.press("Continue")
    visitor.practise()
    rated = visitor.rate(range(1, RATINGS + 1))
    visitor.rank([RATINGS + 1, RATINGS + 2])
    visitor.finish()
    rows = proxy.installation.rows("ratings", "--study", "plain")
    own = [row for row in rows if row["annotator"] == visitor.name]
    assert {row["sample_id"]: int(row["rating"]) for row in own} == rated

    page.goto(proxy.url)
    assert page.url.startswith(f"{proxy.url}login/")
    page.locator("[name=username]").fill("ada")
    page.locator("[name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page).to_have_url(proxy.url)
    page.get_by_role("link", name="plain").click()
    expect(page.locator(f'a[href^="{proxy.url}s/plain/"]').first).to_be_visible()

    assert proxy.strays == []
    assert visitor.errors == []
    urls = [each.url for each in visitor.requests if not each.url.startswith("blob:")]
    assert [url for url in urls if not url.startswith(proxy.url)] == []
    assert {(each["path"], each["secure"]) for each in page.context.cookies()} == {
        (f"{PREFIX}/", True)
    }
