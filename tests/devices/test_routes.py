"""The delegate, plain LiteRT and the ONNX parser on the virtual board."""

import pytest
from support import onnx_models
from support.models import chain, save

pytestmark = pytest.mark.full


def test_the_profile_that_a_board_matches_gains_the_onnx_parser(on_board, rig, prefix, tmp_path):
    model = onnx_models.save(onnx_models.relu6_network(), tmp_path / "m.onnx")
    (result,) = on_board("smoke", "--model", model)["results"]
    assert (result["device"], result["route"], result["passed"]) == ("virtual", "onnx", True)
    assert "lacks litert" in on_board("smoke", "--live", "--via", "litert", code=4)["error"]["message"]
    rig.root(f"rm -rf {prefix}")


def test_the_delegate_and_litert_need_no_python(on_board, rig, prefix, tmp_path):
    assert rig.root("command -v python3 || echo none").strip() == "none"
    words = ("--board", "rpi4", "--via", "delegate,litert", "--model", save(chain("RELU", "ATAN2"), tmp_path))
    ran = on_board("bench", *words, "--runs", "5")
    assert [row["operators"] for row in ran["verdicts"][0]["routes"]] == [
        {"CpuAcc": 1, "TfLite": 1},
        {"XNNPACK": 1, "TfLite": 1},
    ]
    external = ("--external-delegate", "libarmnnDelegate.so", "--external-option", "backends=CpuAcc", "--live")
    (result,) = on_board("smoke", *external, *words[-2:])["results"]
    assert [layer["backend"] for layer in result["layers"]] == ["External", "TfLite"]
    rig.root(f"rm -rf {prefix}")


def test_auto_tries_every_route_that_the_board_can_run(on_board, rig, prefix, tmp_path):
    def passed():
        return {each["route"] for each in on_board("smoke", *model, "--via", "auto")["results"] if each["passed"]}

    model = ("--model", save(chain("RELU"), tmp_path))
    assert passed() == {"parser", "delegate", "nnapi", "litert"}
    try:
        rig.root("rmdir /dev/shm")
        assert passed() == {"parser", "delegate", "litert"}
        assert "has no writable /dev/shm" in on_board("smoke", *model, "--via", "nnapi", code=4)["error"]["message"]
    finally:
        rig.root(f"mkdir -p -m 1777 /dev/shm; rm -rf {prefix}")


def test_a_release_without_the_native_runner_uses_the_boards_python(on_board, rig, prefix, install_python, tmp_path):
    on_board("deploy", "--board", "rpi4", "--with", "delegate,litert")
    rig.root(f"chmod -x {prefix}/current/bin/nnship-litert-runner")
    words = ("--live", "--via", "delegate,litert", "--model", save(chain("RELU"), tmp_path))
    assert "virtual has no python3" in on_board("smoke", *words, code=4)["error"]["message"]
    install_python()
    assert on_board("smoke", *words)["results"][0]["delegate"]["runtime"] == "tflite-runtime 2.14.0"
    rig.root(f"rm -rf {prefix}")
