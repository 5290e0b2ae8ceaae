"""A bundle that the release's own code has built, with every component, meets today's tasks on the virtual board."""

import os
import subprocess

import pytest
from frozen.release import RELEASE
from support import onnx_models
from support.cli import ROOT, public_file

from nnship.cache import Area

pytestmark = pytest.mark.full
COMPONENTS = ("nnapi-client", "delegate", "litert", "onnx", "serializer", "execute-network", "pyarmnn")


@pytest.fixture(scope="module")
def released_bundle(tmp_path_factory):
    checkout = tmp_path_factory.mktemp("release")
    subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, checkout], check=True)
    subprocess.run(["git", "checkout", "--quiet", RELEASE.name], cwd=checkout, check=True)
    argv = ["./invoke", "build", "--board", "rpi4", "--engine", "host", *(f"--with={each}" for each in COMPONENTS)]
    environment = os.environ | {"NNSHIP_CACHE": str(Area.DEVICE_TOOLS.path(f"release-{RELEASE.name}"))}
    subprocess.run(argv, cwd=checkout, env=environment, check=True)
    return checkout / "dist/nnship-rpi4.tar.gz"


def test_a_released_bundle_deploys_and_serves(
    released_bundle, nnship, on_board, install_python, install_numpy, rig, prefix, tmp_path
):
    install_python()
    install_numpy()
    nnship("audit", "--board", "rpi4", "--path", released_bundle)
    assert on_board("deploy", "--bundle", released_bundle)["results"][0]["changed"]

    model = ("--live", "--model", public_file("models", "ad01_int8.tflite"))
    routes = ["parser", "delegate", "nnapi", "litert"]
    timed = on_board("bench", *model, "--via", ",".join(routes), "--runs", 2)["results"]
    assert [(each["route"], each["passed"]) for each in timed] == [(route, True) for route in routes]
    network = onnx_models.save(onnx_models.relu6_network(), tmp_path / "m.onnx")
    assert on_board("smoke", "--live", "--model", network)["results"][0]["passed"]
    for tuned in on_board("tune", *model, "--via", "parser,delegate", "--threads", 1, "--runs", 3)["results"]:
        assert tuned["passed"] and "older than --gemm" in tuned["trials"][-1]["verdict"]
    assert "older than --sustain" in on_board("bench", *model, "--runs", 2, "--sustain", 1, code=4)["error"]["message"]

    assert on_board("qualify", "--live", "--sweep", "--operator", "NEG")["results"][0]["passed"]
    # Today's cases find wrong answers at the ends of the floats' range, which that runtime has.
    (qualified,) = on_board("qualify", "--live", "--executions", 100, "--soak", 10, code=5)["results"]
    assert [check["name"] for check in qualified["checks"] if not check["passed"]] == ["coverage"]
    assert "this release is older" in qualified["problems"][0]
    cases = ("--cases", public_file("nnapi-cases", "V1_3_cts_only"))
    assert "older than --cases" in on_board("qualify", "--live", *cases, code=4)["error"]["message"]
    rig.root(f"rm -rf {prefix}")
