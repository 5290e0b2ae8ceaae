"""Small builds on a second Docker daemon with userns-remap: over TLS, over SSH, through a context and on its socket."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.build_server import FIRST_UID, TLS_PORT, build_server
from support.cli import NNSHIP
from support.waiting import processes_mentioning, until

from nnship.engines import image
from nnship.files import temporary_directory

pytestmark = [pytest.mark.full, pytest.mark.xdist_group("build server")]
TCP = f"tcp://127.0.0.1:{TLS_PORT}"
SSH = "ssh://root@server"
WAYS = ["tls", "ssh", "tls context", "ssh context", "socket"]
# As a recipe runs a command.
RUN = """
import pathlib, sys
from nnship.engines.choose import choose_engine
from nnship.engines.engine import Command
from nnship.plan.toolchains import load_toolchains
engine = choose_engine(load_toolchains()["debian12-arm64"], "docker")
finished = engine.run(Command(["sh", "-c", sys.argv[1]], pathlib.Path.cwd()), lambda line: print(line, flush=True))
sys.exit(finished.code)
"""
BUILD_IMAGE = """
import pathlib
from nnship.engines import containers, image
image._build(containers.connect(), pathlib.Path.cwd(), "nnship-test:built", {})
"""


@pytest.fixture(scope="module")
def server(engine):
    if engine.name != "docker":
        pytest.skip("no container engine answers")
    if os.geteuid() or not shutil.which("dockerd"):
        pytest.skip("starting a Docker daemon needs root")
    # pytest's own folders can be too long for a socket.
    with temporary_directory() as folder, build_server(Path(folder), image.toolchain_tag(engine.toolchain)) as started:
        yield started


@pytest.fixture
def client(server, tmp_path):
    """Gives the arguments for `subprocess` with which a command reaches the server."""

    def reach(way, *argv, **more):
        home = tmp_path if way == "socket" else server.folder / "hidden" / tmp_path.name
        (work := home / "work").mkdir(parents=True, exist_ok=True)

        settings = {name: value for name, value in os.environ.items() if not name.startswith("DOCKER_")}
        settings |= {"DOCKER_CONFIG": tmp_path, "NNSHIP_CACHE": home / "cache", "no_proxy": "*"}
        settings |= {"NNSHIP_SSH_CONFIG": server.folder / "ssh_config"}
        settings |= {"REQUESTS_CA_BUNDLE": server.folder / "stranger.pem"}
        tls = server.folder / "tls"
        if way.endswith("context") and not (tmp_path / "contexts").exists():
            files = f",ca={tls}/ca.pem,cert={tls}/cert.pem,key={tls}/key.pem"
            endpoint = f"host={SSH}" if way == "ssh context" else f"host={TCP}{files}"
            for words in (("create", "far", "--docker", endpoint), ("use", "far")):
                subprocess.run(["docker", "context", *words], env=settings, check=True, capture_output=True)
        settings |= {
            "tls": {"DOCKER_HOST": TCP, "DOCKER_TLS_VERIFY": "1", "DOCKER_CERT_PATH": tls},
            "ssh": {"DOCKER_HOST": SSH},
            "socket": {"DOCKER_HOST": f"unix://{server.folder}/docker.sock"},
        }.get(way, {})
        return {"args": [*server.in_its_network, *argv], "cwd": work, "env": settings | more, "text": True}

    return reach


def shell(command):
    return (*NNSHIP, "shell", "--board", "rpi4", "--engine", "docker", "--command", command)


def test_the_server_remaps_users(server, engine):
    tag = image.toolchain_tag(engine.toolchain)
    mapped = server.docker("run", "--rm", "--network", "none", tag, "cat", "/proc/self/uid_map")
    assert mapped.stdout.split() == ["0", str(FIRST_UID), "65536"], mapped.stderr


@pytest.mark.parametrize("way", WAYS)
def test_a_program_is_built_there_and_comes_back_as_ours(server, client, way):
    # Only on the second daemon do the image's files belong to the remapped root.
    how = client(way, *shell("stat -c %u /bin/dash; $CXX -x c++ - large.cpp -o program; echo said >&2; exit 7"))
    (how["cwd"] / "large.cpp").write_text("char large[3 << 20] = {1};")
    done = subprocess.run(**how, input="int main() {}", capture_output=True)
    assert (done.returncode, done.stdout, done.stderr.split()[-1]) == (7, f"{FIRST_UID}\n", "said"), done.stderr
    program = how["cwd"] / "program"
    assert program.read_bytes()[:4] == b"\x7fELF" and program.stat().st_size > 3 << 20
    assert program.stat().st_uid == os.getuid()


@pytest.mark.parametrize("way", ["tls", "ssh"])
def test_a_line_arrives_while_the_command_runs_and_the_command_dies_with_us(server, client, way):
    with subprocess.Popen(
        **client(way, sys.executable, "-c", RUN, "echo first; sleep 3000"), stdout=subprocess.PIPE
    ) as run:
        try:
            assert run.stdout.readline() == "first\n"
        finally:
            run.kill()
    until(lambda: not server.docker("ps", "--quiet").stdout)
    until(lambda: not processes_mentioning(str(server.folder / "ssh_config")))


@pytest.mark.parametrize("way", ["tls", "ssh"])
def test_an_image_is_built_there(server, client, engine, way):
    how = client(way, sys.executable, "-c", BUILD_IMAGE)
    (how["cwd"] / "Dockerfile").write_text(f"FROM {image.toolchain_tag(engine.toolchain)}\nRUN echo {way} >/way\n")
    subprocess.run(**how, check=True)
    assert server.docker("run", "--rm", "--network", "none", "nnship-test:built", "cat", "/way").stdout == f"{way}\n"


def test_a_server_that_is_not_the_one_we_know_is_refused(server, client, tmp_path):
    tls = shutil.copytree(server.folder / "tls", tmp_path / "tls")
    shutil.copy(server.folder / "stranger.pem", tls / "ca.pem")
    (tmp_path / "ssh_config").write_text(f"HostKeyAlias other\nInclude {server.folder}/ssh_config\n")
    for way, settings, cause in [
        ("tls", {"DOCKER_CERT_PATH": tls}, "CERTIFICATE_VERIFY_FAILED"),
        ("ssh", {"NNSHIP_SSH_CONFIG": tmp_path / "ssh_config"}, "Host key verification failed"),
    ]:
        done = subprocess.run(**client(way, *shell("true"), **settings), capture_output=True)
        assert (done.returncode, cause in " ".join(done.stderr.split())) == (3, True), done.stderr
