"""Compilation_setCaching keeps GpuAcc's kernels in the client's folder. They run on the software GPU."""

import pytest
from support.gpu import build_driver, gpu_build

from nnship.engines.choose import choose_engine

pytestmark = pytest.mark.full


def damaged_copies(data):
    yield from (b"damaged", data[: len(data) // 2], data[: len(data) // 2].ljust(len(data), b"\0"))
    for at in range(8, len(data), len(data) // 20):
        yield data[:at] + bytes([data[at] ^ 0x14]) + data[at + 1 :]


@pytest.fixture(scope="module")
def compiles(new_workshop, tmp_path_factory):
    """Runs the client, which checks its own answer, and returns how many programs the driver compiled."""
    build, folder = gpu_build("host"), tmp_path_factory.mktemp("driver")
    build_driver(build.plan, folder, build.device.mesa)
    client = new_workshop(choose_engine(build.plan.toolchain), build.bundle).make("caching", "programs/caching.cpp")

    def run(cache, token="a"):
        (log := folder / "log").write_text("")
        ran = build.device.run(
            ["env", f"LD_LIBRARY_PATH={folder}", f"DRIVER_LOG={log}", client, str(cache), token], 600
        )
        assert (ran.code, ran.stdout) == (0, "passed\n"), ran.stderr[-3000:]
        return log.read_text().splitlines().count("compile")

    return run


def test_each_token_compiles_once(compiles, tmp_path):
    assert [compiles(tmp_path, token) for token in "aabba"] == [1, 0, 1, 0, 0]
    assert [path.suffix for path in tmp_path.iterdir()] == [".kernels"] * 2


def test_a_damaged_file_is_replaced(compiles, tmp_path):
    compiles(tmp_path)
    (kept,) = tmp_path.iterdir()
    for data in damaged_copies(kept.read_bytes()):
        kept.write_bytes(data)
        assert compiles(tmp_path) == 1
    assert compiles(tmp_path) == 0 and list(tmp_path.iterdir()) == [kept]


def test_a_file_without_a_checksum_is_still_read(compiles, tmp_path):
    """Upstream's Arm NN writes neither the identifier nor the checksum."""
    compiles(tmp_path)
    (kept,) = tmp_path.iterdir()
    kept.write_bytes(kept.read_bytes().replace(b"SUM1", bytes(4), 1)[:-8])
    assert compiles(tmp_path) == 0


def test_a_missing_folder_keeps_nothing(compiles, tmp_path):
    assert [compiles(tmp_path / "absent"), compiles(tmp_path / "absent")] == [1, 1]
    assert not list(tmp_path.iterdir())
