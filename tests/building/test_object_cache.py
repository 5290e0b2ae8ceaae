"""Compiled objects shared through a real Redis server, and what a first build does side by side."""

import platform
import shutil
import socket
import subprocess
import threading

import pytest
from support.waiting import until

from nnship.build.compile.driver import Driver
from nnship.build.compile.object_cache import parse_object_cache
from nnship.build.compile.units import Unit
from nnship.build.side_by_side import side_by_side
from nnship.cache import Area
from nnship.debian.loader import is_library, loader_command
from nnship.engines.packages import DebianPackages
from nnship.errors import BuildError, InputError

PASSWORD = "s3cret"


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    """The port of Debian's server, which wants the password."""
    packages = DebianPackages("bookworm", ["redis-server"], keep=lambda path: "bin/redis-" in path or is_library(path))
    root = packages.cached(Area.DEVICE_TOOLS.path("tests-redis"))
    program = [*loader_command(root, str(root), platform.machine()), root / "usr/bin/redis-server"]

    def is_ready_or_gone():
        return server.poll() is not None or "Ready to accept" in log.read_text()

    while True:  # another process may take the port first
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port, log = listener.getsockname()[1], tmp_path_factory.mktemp("redis") / "log"
        settings = ["--bind", "127.0.0.1", "--port", str(port), "--save", "", "--requirepass", PASSWORD]
        with log.open("w") as file, subprocess.Popen([*program, *settings], cwd=log.parent, stdout=file) as server:
            try:
                until(is_ready_or_gone)
                if "Address already in use" not in log.read_text():
                    assert server.poll() is None, log.read_text()
                    yield port
                    return
            finally:
                server.kill()


@pytest.fixture
def machine(redis, each_engine, empty_cache, tmp_path):
    """Compiles one file as a machine with no objects of its own would. Gives the driver, its notes and its log."""

    def compile_it(name, address, number=0):
        shutil.rmtree(Area.OBJECTS.path(), ignore_errors=True)
        root, notes, log = tmp_path / name, [], []
        root.mkdir()
        (root / "a.cpp").write_text(f'const char* {each_engine.name}{number} = "a";')
        driver = Driver(each_engine, root, note=notes.append, log=log.append, object_cache=parse_object_cache(address))
        assert driver.compile([Unit("a.cpp", "a.o", ("aarch64-linux-gnu-g++",))], root) == ["a.o"]
        return driver, notes, log

    return compile_it


def test_one_machine_compiles_and_the_next_fetches(machine, redis):
    address = f"redis://{PASSWORD}@127.0.0.1:{redis}"
    (first, notes, log), (second, *_) = machine("first", address), machine("second", address)
    assert (first.tally.compiled, first.tally.fetched, notes) == (1, 0, [])
    assert (second.tally.compiled, second.tally.fetched) == (0, 1)
    assert (first.root / "a.o").read_bytes() == (second.root / "a.o").read_bytes()
    assert PASSWORD not in "\n".join(log) and any(line.startswith("nnship-took ") for line in log)
    assert first.tally.critical_seconds <= first.tally.cpu_seconds + 1e-9

    machine("reader", f"{address}|read-only", number=1)
    assert machine("after the reader", address, number=1)[0].tally.compiled == 1


def test_a_server_that_refuses_costs_only_a_warning(machine, redis):
    driver, (note,), _ = machine("refused", f"redis://wr0ng@127.0.0.1:{redis}")
    assert driver.tally.compiled == 1 and f"redis://127.0.0.1:{redis} does not answer or refuses us" in note
    assert "wr0ng" not in note


@pytest.mark.parametrize(
    "address",
    ["https://pw0rd@h", "h:6379", "redis://", "redis://h:port", "redis://h/name", "http://a b", "redis://h|shards=a"],
)
def test_a_bad_address_is_refused_without_being_shown(address):
    with pytest.raises(InputError, match="--object-cache") as raised:
        parse_object_cache(address)
    assert "pw0rd" not in raised.value.message


def test_steps_run_at_once_and_all_end_before_the_first_error_is_raised():
    together, ended = threading.Barrier(3, timeout=500), []

    def step(name, fails):
        together.wait()
        ended.append(name)
        if fails:
            raise BuildError(name, "")

    with pytest.raises(BuildError, match="second"):
        side_by_side([lambda: step("first", False), lambda: step("second", True), lambda: step("third", True)])
    assert len(ended) == 3
