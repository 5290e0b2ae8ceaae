"""Downloads, against a real HTTP server on the loopback address."""

import hashlib
import io
import re
import tarfile
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from nnship import paths
from nnship.build.sources import fetch, source_folder
from nnship.errors import BuildError, InputError
from nnship.plan.releases import choose_release
from nnship.plan.sources import Source, source_of
from nnship.progress import SILENT
from nnship.workflows import host

CODE = b"int main() {}\n"
DEBIAN, UPSTREAM = "/debian/pool/demo_1.0.orig.tar.xz", "/owner/demo/archive/v1.0.tar.gz"


def archive(compression, **files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=f"w:{compression}") as tar:
        for name, data in files.items():
            entry = tarfile.TarInfo(f"demo-1.0/{name.replace('_', '/')}")
            entry.size = len(data)
            tar.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


PINNED = archive("xz", src_main=CODE, docs_manual=b"unused")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body = self.server.files.get(self.path)
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        cut, self.server.cuts = self.server.cuts > 0, self.server.cuts - 1
        self.wfile.write((body or b"")[: 40 if cut else None])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(empty_cache, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        served.files, served.asked, served.cuts = {DEBIAN: PINNED}, [], 0
        address = f"http://127.0.0.1:{served.server_port}"
        tree = hashlib.sha256(f"{hashlib.sha256(CODE).hexdigest()}  src/main\n".encode()).hexdigest()
        pin = hashlib.sha256(PINNED).hexdigest()
        served.source = Source("demo", "1.0", DEBIAN.removeprefix("/debian/"), pin, address + UPSTREAM, ("src",), tree)
        monkeypatch.setenv("NNSHIP_DEBIAN_MIRROR", f"{address}/debian/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name in ("NNSHIP_DEBIAN_ARCHIVE", "NNSHIP_SOURCES"):
            monkeypatch.delenv(name, raising=False)
        threading.Thread(target=served.serve_forever, args=[0.01]).start()
        yield served
        served.shutdown()


def get(server, local=None, **changes):
    folder = fetch(replace(server.source, **changes), "bookworm", SILENT, local)
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_only_what_is_kept_is_unpacked_and_it_is_fetched_once(server):
    assert get(server) == get(server) == {"src/main": CODE}
    assert server.asked == [DEBIAN]


def test_a_cut_download_is_tried_again(server):
    server.cuts = 1
    assert get(server) == {"src/main": CODE}


def test_a_download_that_is_always_cut_leaves_nothing_behind(server):
    server.cuts = 3
    with pytest.raises(BuildError, match="cut short") as raised:
        get(server)
    assert server.source.sha256 in raised.value.hint
    assert list(source_folder(server.source).parent.iterdir()) == []
    assert get(server) == {"src/main": CODE}


def test_a_wrong_hash_is_refused(server):
    with pytest.raises(BuildError, match=f"its SHA-256 is {server.source.sha256}"):
        get(server, sha256="0" * 64)


def test_upstream_serves_when_debian_has_dropped_the_file(server):
    server.files = {UPSTREAM: archive("gz", src_main=CODE, prebuilt=b"left out by Debian")}
    assert get(server) == {"src/main": CODE}


def test_a_copy_of_debians_archive_serves_the_same_bytes_and_no_others(server, monkeypatch):
    monkeypatch.setenv("NNSHIP_DEBIAN_ARCHIVE", f"http://127.0.0.1:{server.server_port}/snapshot/debian/")
    server.files = {f"/snapshot{DEBIAN}": archive("xz", src_main=CODE)}
    with pytest.raises(BuildError, match=r"snapshot\S+ its SHA-256 is"):
        get(server)
    server.files = {f"/snapshot{DEBIAN}": PINNED}
    assert get(server) == {"src/main": CODE}


@pytest.mark.parametrize(
    ("there", "status"), [([DEBIAN, UPSTREAM], "ok"), ([DEBIAN], "ok"), ([UPSTREAM], "warning"), ([], "warning")]
)
def test_doctor_asks_each_origin(server, monkeypatch, there, status):
    plan = SimpleNamespace(sources=[server.source], toolchain=SimpleNamespace(suite="bookworm"))
    monkeypatch.setattr(host, "make_plan", lambda board: plan)
    server.files = dict.fromkeys(there, PINNED)
    (check,) = host._origin_checks()
    assert (server.asked, check.status, bool(check.remedy)) == ([DEBIAN, UPSTREAM], status, not there)
    assert re.findall(r":\d+(/\S+): has it", check.detail) == there


def test_doctor_finds_a_damaged_local_archive_and_asks_no_server(server, tmp_path):
    (tmp_path / "demo_1.0.orig.tar.xz").write_bytes(PINNED[:-1])
    (cause,) = host.ask_origins(server.source, "bookworm", tmp_path).values()
    assert ("its SHA-256 is" in cause, server.asked) == (True, [])


@pytest.mark.parametrize("files", [{"src_main": b"changed"}, {"src_main": CODE, "src_extra": b"added"}])
def test_upstreams_files_are_held_to_the_pinned_digest(server, files):
    server.files = {UPSTREAM: archive("gz", **files)}
    with pytest.raises(BuildError, match="its files have the digest"):
        get(server)


@pytest.mark.parametrize("name", ["demo_1.0.orig.tar.xz", "demo-1.0.tar.gz"])
def test_a_local_folder_needs_no_network(server, tmp_path, name):
    (tmp_path / name).write_bytes(PINNED if name.endswith("xz") else archive("gz", src_main=CODE))
    assert get(server, tmp_path) == {"src/main": CODE}
    assert server.asked == []


def test_a_bad_local_file_is_an_error_and_is_left_alone(server, tmp_path):
    (tmp_path / "demo_1.0.orig.tar.xz").write_bytes(b"other")
    with pytest.raises(BuildError, match="its SHA-256 is"):
        get(server, tmp_path)
    assert (tmp_path / "demo_1.0.orig.tar.xz").read_bytes() == b"other"


def test_a_subset_shares_its_projects_archive(rpi4):
    whole, subset = (source_of(name, choose_release(), rpi4) for name in ("armnn", "armnn-onnx"))
    assert replace(subset, name=whole.name, keep=whole.keep, tree_sha256=whole.tree_sha256) == whole.unchanged
    assert "src/armnnOnnxParser" in subset.keep and source_folder(subset) != source_folder(whole)


def test_a_subset_is_refused_for_a_release_that_has_no_pin(rpi4):
    assert source_of("armnn", choose_release("24.08"), rpi4).is_unlocked
    with pytest.raises(InputError, match=r"armnn-onnx, which is known only for armnn 23\.08"):
        source_of("armnn-onnx", choose_release("24.08"), rpi4)


def test_an_unknown_source_is_named(rpi4):
    with pytest.raises(InputError, match="unknown source 'armnn-onx'; did you mean 'armnn-onnx'"):
        source_of("armnn-onx", choose_release(), rpi4)


def test_each_hash_stands_once():
    text = "".join(path.read_text() for path in (paths.DATA / "recipes/sources").glob("*.yaml"))
    hashes = re.findall(r"\b[0-9a-f]{64}\b", text)
    assert hashes and len(hashes) == len(set(hashes))
