"""Images from a URL, served by a real HTTP server on 127.0.0.1."""

import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support.os_images import sha256

AS_IT_IS = ("--first-boot", "none", "--yes", "--json")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, name = self.server, self.path.partition("?")[0].lstrip("/")
        if name == "latest":
            return self.reply(302, b"", Location="/v2/os.img.gz")
        if name not in site.files:
            return self.reply(200 if name.endswith(".bmap") else 404, b"<!DOCTYPE html><p>Not found")
        data = site.files[name]
        tag = f'"{hashlib.md5(data).hexdigest()}"'
        start = int(self.headers["Range"][6:-1]) if self.headers["If-Range"] == tag else 0
        site.starts.append((name, start))
        self.reply(206 if start else 200, data[start:], site.most, ETag=tag)

    def reply(self, status, body, most=None, **headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[:most])

    def log_message(self, *_):
        pass


@pytest.fixture
def site(small, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("nnship.flash.download.CACHE", str(tmp_path / "downloads"))
    monkeypatch.setattr("nnship.flash.download.locked", lambda *_: threading.Lock())
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        packed = gzip.compress(small.read_bytes(), 1)
        server.files = {"v2/os.img.gz": packed, "v2/os.img.gz.sha256": hashlib.sha256(packed).hexdigest().encode()}
        server.starts, server.most, server.url = [], None, f"http://127.0.0.1:{server.server_port}"
        server.handle_error = lambda *_: None  # a client that has the file hangs up
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_a_download_resumes_finds_its_checksum_and_is_kept_while_it_is_current(flash, site, small, tmp_path):
    site.most = 2**19
    result = flash("--image", f"{site.url}/latest", "--to", "card.img", *AS_IT_IS).json
    assert sha256(tmp_path / "card.img") == sha256(small)
    assert result["image"]["checksum"] and result["image"]["bmap"] is None
    assert [start for name, start in site.starts if name.endswith(".gz")] == [0, 2**19, 2**20]
    assert "MB/s" not in flash("--image", f"{site.url}/latest", "--to", "card.img", *AS_IT_IS).err.split("Checking")[0]
    site.files = {"v2/os.img.gz": gzip.compress(b"newer" * 512)}
    flash("--image", f"{site.url}/latest", "--to", "card.img", *AS_IT_IS)
    assert (tmp_path / "card.img").read_bytes() == b"newer" * 512


def test_failures_name_the_address_without_its_secrets_and_keep_no_bad_download(flash, site, tmp_path):
    def failure(name, code):
        url = f"{site.url.replace('//', '//ada:hunter2@')}/{name}?token=hunter2"
        ran = flash("--image", url, "--to", "card.img", *AS_IT_IS, code=code)
        assert "hunter2" not in ran.out + ran.err and not (tmp_path / "card.img").exists()
        return ran.err

    assert f"{site.url}/absent.img: HTTP 404" in failure("absent.img", 2)
    site.files["v2/os.img.gz.sha256"] = b"0" * 64
    assert "os.img.gz.sha256 says 000" in failure("v2/os.img.gz", 2)
    assert not list(tmp_path.glob("downloads/*/os.img.gz"))
    site.most = 0
    assert "cut short" in failure("v2/os.img.gz", 3)
