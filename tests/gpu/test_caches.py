"""The kernels and their tuning outlast a run, on every route."""

from dataclasses import replace

import pytest
from support import models
from support.gpu import GPU_FIRST, ROUTES, gpu_build, judged

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def equipped_host():
    return gpu_build("host", ROUTES)


@pytest.mark.parametrize("name", ["parser", "delegate", "nnapi"])
def test_a_second_run_compiles_and_tunes_nothing(name, equipped_host, stand_in, tmp_path):
    log, cache = tmp_path / "log", tmp_path / "cache"
    route = equipped_host.route(name, LD_LIBRARY_PATH=stand_in, DRIVER_LOG=log, NNSHIP_GPU_CACHE=cache)
    # The GPU has no CEIL, so it gets two partitions.
    model, settings = (
        models.with_a_slow_layer(),
        replace(GPU_FIRST, backends=("GpuAcc", "CpuRef")[: 1 + (name != "delegate")]),
    )
    if name == "nnapi":  # TF Lite does not offer CEIL to NNAPI
        model = models.chain("RELU", "TANH")

    def run():
        log.write_text("")
        evaluation = judged(route, model, settings)
        assert evaluation.outcome == "right", evaluation.problems
        assert [layer.backend for layer in evaluation.run.layers if layer.type in ("RELU", "TANH")] == ["GpuAcc"] * 2
        calls = log.read_text().splitlines()
        return calls.count("compile"), calls.count("run"), len(evaluation.exam.cases)

    compiled, launched, cases = run()
    assert compiled >= 2 and launched > 2 * (cases + 1)
    (tuning,) = cache.glob("*/tuning.csv")
    assert "activation" in tuning.read_text()
    assert run() == (0, 2 * cases, cases)
    if name != "parser":
        for program in cache.glob("*/*/*.program"):
            program.write_bytes(program.read_bytes()[:-9])
        assert run()[0] >= 2 and run()[0] == 0
