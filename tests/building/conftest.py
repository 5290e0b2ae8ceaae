import pytest

from nnship.engines import containers
from nnship.engines.choose import choose_engine
from nnship.plan.plan import make_plan
from nnship.plan.toolchains import load_toolchains
from nnship.progress import SILENT

DEBIAN_11 = """schema: 1
abi: arm64
suite: bullseye
triplet: aarch64-linux-gnu
gcc: 10
glibc: 2.31
libstdcxx: 3.4.28
packages: [g++-aarch64-linux-gnu, binutils, ccache, cmake, ninja-build, pkgconf, scons]
runtime: [libc6, libgcc-s1, libstdc++6]
"""


@pytest.fixture
def users_debian_11(tmp_path, monkeypatch):
    """A user's own toolchain, gcc10, whose programs are those of a Debian that has ended."""
    (tmp_path / "toolchains").mkdir()
    (tmp_path / "toolchains/gcc10.yaml").write_text(DEBIAN_11)
    monkeypatch.chdir(tmp_path)
    return load_toolchains()["gcc10"]


@pytest.fixture(scope="session", params=[pytest.param(name, marks=pytest.mark.real) for name in ("docker", "host")])
def each_engine(request, rpi4):
    if request.param == "docker" and not containers.connect():
        pytest.skip("no container engine answers")
    engine = choose_engine(make_plan(rpi4).toolchain, request.param)
    engine.prepare(SILENT)
    return engine
