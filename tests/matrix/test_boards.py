"""Each shipped board but Android, built from source, audited and run."""

import platform
import re

import pytest

from nnship import paths
from nnship.boards.catalog import board_files, load_profile
from nnship.files import files_below
from nnship.plan.plan import make_plan
from nnship.workflows.build import ensure_bundle

pytestmark = pytest.mark.full
BOARDS = [name for name in board_files() if load_profile(name).abi in ("arm64", "armhf")]


@pytest.mark.parametrize("name", BOARDS)
def test_board(name, nnship, ran_on, record):
    board, notes = load_profile(name), []
    plan = make_plan(board)
    bundle = ensure_bundle(plan)
    nnship("audit", "--board", name, "--path", bundle.path)
    assert not [path for path in files_below(bundle.root) if bytes(paths.cache()) in path.read_bytes()]
    results = nnship("smoke", "--board", name, "--json").json["results"]
    assert {layer["backend"] for result in results for layer in result["layers"]} == {"CpuAcc"}
    if "GpuAcc" in board.backends:
        assert b"__kernel void activation_layer(" in (bundle.root / "lib/libarmnn.so").read_bytes()
        assert all("GpuAcc was not used: there is no OpenCL driver" in str(each["warnings"]) for each in results)
        refused = nnship("smoke", "--board", name, "--backends", "GpuAcc", "--json", code=5).json["results"]
        assert "no OpenCL driver" in refused[0]["problems"][0]
        notes.append("GpuAcc is compiled in; the GPU was not run")
    if "fp16" in board.features:
        timed = nnship("bench", "--board", name, "--fp16", "--runs", 2, "--warmup", 0, "--json").json["results"]
        kernels = " ".join(str(layer) for result in timed for layer in result["layers"])
        assert re.search(r"a64_\w*(fp16|hgemm)", kernels), kernels
        notes.append("FP16 kernels ran")
    if (bundle.root / "lib/libstdc++.so.6").exists():
        notes.append("ships its libstdc++")
    record.board(plan, bundle, ran_on(board), "; ".join(notes))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="this host stands in for an x86 device")
def test_board_host(nnship, record):
    plan = make_plan(load_profile("host"))
    bundle = ensure_bundle(plan)
    nnship("audit", "--board", "host", "--path", bundle.path)
    results = nnship("smoke", "--board", "host", "--json").json["results"]
    assert {layer["backend"] for result in results for layer in result["layers"]} == {"CpuRef"}
    assert not any(result["emulated"] for result in results)
    record.board(plan, bundle, f"x86-64, {' '.join(platform.libc_ver())}", "ran on the machine that built it")
