import os
import pty
import secrets
import signal
import subprocess
import sys

import pytest
from support.cli import NNSHIP
from support.relay import refusing_port
from support.waiting import processes_mentioning, until

from nnship.debian.mirror import mirror_among, without_passwords
from nnship.engines import containers, image
from nnship.engines.capacity import host_capacity, jobs_for
from nnship.engines.choose import choose_engine
from nnship.engines.engine import Capacity, Command
from nnship.engines.host_engine import without_network
from nnship.engines.packages import downloaded
from nnship.errors import BuildError
from nnship.plan.plan import make_plan
from nnship.plan.toolchains import load_toolchains
from nnship.progress import SILENT

GB = 2**30
CLIENT = """
import sys, pathlib
from nnship.engines.choose import choose_engine
from nnship.engines.engine import Command
from nnship.plan.toolchains import load_toolchains
engine = choose_engine(load_toolchains()["debian12-arm64"], sys.argv[1])
engine.run(Command(["ninja"], pathlib.Path.cwd()))
"""


def test_output_exit_code_and_ownership(each_engine, tmp_path):
    word = "$(touch oops) 'two words'"
    finished = each_engine.run(Command(["sh", "-c", 'printf %s "$0"; : >made; exit 7', word], tmp_path))
    assert (finished.code, finished.lines) == (7, [word])
    assert [(path.name, path.stat().st_uid) for path in tmp_path.iterdir()] == [("made", os.getuid())]


@pytest.mark.full
@pytest.mark.parametrize("wanted", ["host", "docker"])
@pytest.mark.parametrize("name", ["gcc10", "debian13-arm64"])
def test_other_debians_compile_through_ccache(name, wanted, users_debian_11, tmp_path):
    if wanted == "docker" and not containers.connect():
        pytest.skip("no container engine answers")
    engine = choose_engine(load_toolchains()[name], wanted)
    engine.prepare(SILENT)
    (tmp_path / "main.cpp").write_text("#include <string>\nint main() {}")
    assert (
        engine.run(Command(["timeout", "120", "ccache", "aarch64-linux-gnu-g++", "-c", "main.cpp"], tmp_path)).code == 0
    )
    assert (tmp_path / "main.o").read_bytes().startswith(b"\x7fELF")


def test_commands_have_no_network(each_engine, tmp_path):
    if each_engine.name == "host" and not without_network():
        pytest.skip("this kernel gives the user no namespaces")
    listed = each_engine.run(Command(["cat", "/proc/net/route"], tmp_path))
    assert (listed.code, listed.lines[1:]) == (0, [])


def test_the_users_tools_and_flags_do_not_reach_the_build(each_engine, tmp_path, monkeypatch):
    for name in ("flatc", "protoc", "cmake"):
        (tmp_path / name).write_text("#!/bin/sh\necho decoy\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("CXXFLAGS", "decoy")
    output = each_engine.run(Command(["sh", "-c", "flatc; protoc; cmake --version; echo $CXXFLAGS"], tmp_path)).output
    assert "cmake version" in output
    assert "decoy" not in output


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_commands_die_with_us(each_engine, tmp_path, how):
    marker = f"3000.{secrets.randbelow(10**9)}"
    (tmp_path / "build.ninja").write_text(f"rule wait\n  command = sleep {marker}\nbuild never: wait\n")
    with subprocess.Popen([sys.executable, "-c", CLIENT, each_engine.name], cwd=tmp_path) as client:
        until(lambda: processes_mentioning(marker))
        client.send_signal(how)
    until(lambda: not processes_mentioning(marker))
    if each_engine.name == "docker":
        label = {"label": f"{containers.LABEL}={client.pid}"}
        until(lambda: not containers.connect().api.containers(all=True, filters=label))


def test_shell(each_engine, nnship, tmp_path):
    ran = nnship("shell", "--board", "rpi4", "--engine", each_engine.name, stdin="$CXX -dumpmachine; exit 3\n", code=3)
    assert ran.out == "aarch64-linux-gnu\n"


def test_a_shells_container_dies_with_us(engine, tmp_path):
    if engine.name != "docker":
        pytest.skip("no container engine answers")
    terminal, inner = pty.openpty()
    with subprocess.Popen([*NNSHIP, "shell", "--board", "rpi4"], cwd=tmp_path, stdin=inner, stdout=inner) as client:
        os.write(terminal, b"test -t 0 && touch started\n")
        try:
            until((tmp_path / "started").exists)
        finally:
            client.kill()
    until(lambda: not containers.connect().api.containers(filters={"label": f"{containers.LABEL}={client.pid}"}))
    os.close(terminal)
    os.close(inner)


def test_a_host_without_a_debian_mirror_uses_the_apt_in_debians_image(engine, monkeypatch):
    if engine.name != "docker":
        pytest.skip("no container engine answers")
    monkeypatch.setenv("NNSHIP_BASE_IMAGE", image.toolchain_tag(engine.toolchain))
    monkeypatch.setattr("nnship.debian.mirror.configured_mirror", lambda: None)
    with downloaded("bookworm", ["libgcc-s1"], "arm64", dependencies=False) as files:
        assert [file.name.endswith("_arm64.deb") for file in files] == [True]


def test_the_host_is_chosen_when_no_engine_answers(rpi4, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
    monkeypatch.setattr(containers, "connect", containers.connect.__wrapped__)
    assert choose_engine(make_plan(rpi4).toolchain).name == "host"
    with pytest.raises(BuildError, match="no container engine answers"):
        choose_engine(make_plan(rpi4).toolchain, "docker")


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("DOCKER_HOST", "ssh://me@127.0.0.1:{port}", "ssh: connect to host 127.0.0.1 port {port}: Connection refused"),
        ("DOCKER_HOST", "tcp://127.0.0.1:{port}", "Connection refused"),
        ("DOCKER_HOST", "ssh://me:secret@127.0.0.1:{port}", "ssh://127.0.0.1:{port}: such an address must be"),
        ("DOCKER_HOST", "ssh://127.0.0.1:port", "Port could not be cast"),
        ("DOCKER_CONTEXT", "misspelt", "the context misspelt was not found"),
    ],
)
def test_a_named_engine_that_does_not_answer_is_not_replaced_by_a_local_one(nnship, tmp_path, name, value, cause):
    with refusing_port() as closed:
        port = closed.getsockname()[1]
        settings = {"DOCKER_HOST": "", "DOCKER_CONFIG": tmp_path, "NNSHIP_SSH_CONFIG": "/dev/null", "no_proxy": "*"}
        words = ("shell", "--board", "rpi4", "--engine", "docker", "--command", "true")
        failed = nnship(*words, env=settings | {name: value.format(port=port)}, code=3)
    assert cause.format(port=port) in " ".join(failed.err.split())


@pytest.mark.parametrize(("cores", "memory", "jobs"), [(64, 4 * GB, 2), (4, 64 * GB, 4), (8, GB, 1), (1.5, 8 * GB, 2)])
def test_jobs_are_sized_by_cores_and_memory(cores, memory, jobs):
    assert jobs_for(Capacity(cores, memory)) == jobs


@pytest.mark.parametrize(
    ("groups", "limits"),
    [
        ("0::/ci/job", {"ci/memory.max": 2 * GB, "ci/job/memory.max": "max", "ci/job/cpu.max": "50000 100000"}),
        (
            "4:memory:/job\n1:cpu,cpuacct:/job",
            {
                "memory/job/memory.limit_in_bytes": 2 * GB,
                "cpu,cpuacct/cpu.cfs_quota_us": 50000,
                "cpu,cpuacct/cpu.cfs_period_us": 100000,
            },
        ),
    ],
    ids=["v2", "v1"],
)
def test_cgroup_limits_count(tmp_path, groups, limits):
    files = {"proc/self/cgroup": groups, "proc/meminfo": "MemAvailable: 67108864 kB"}
    for name, content in (files | {f"sys/fs/cgroup/{name}": value for name, value in limits.items()}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    assert host_capacity(tmp_path) == Capacity(0.5, 2 * GB)


def test_debians_mirror_is_told_from_other_apt_sources(tmp_path):
    vendor = "http://vendor.example/debian/ bookworm main\nhttp://ubuntu.example/ubuntu/ noble main\n"
    debian = "{0} bookworm main\n{0} bookworm-updates main\n"
    assert mirror_among(vendor + debian.format("http://mirror.example/d/")) == "http://mirror.example/d"
    assert mirror_among("http://ubuntu.example/ubuntu/ noble main") is None
    ubuntu = "http://ubuntu.example/ubuntu/ noble main\nhttp://ubuntu.example/ubuntu/ noble-updates main\n"
    assert mirror_among(f"https://yarn.example/debian/ stable main\n{vendor}{ubuntu}") is None
    (tmp_path / "list").write_text("# nearest first\nhttps://cloud.example/debian\n")
    assert mirror_among(debian.format(f"mirror+file:{tmp_path}/list/")) == "https://cloud.example/debian"


def test_a_mirrors_password_stays_out_of_messages():
    assert without_passwords("E: http://me:secret@mirror.example/a@b") == "E: http://mirror.example/a@b"
