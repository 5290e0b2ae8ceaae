"""The serializer, ExecuteNetwork and PyArmNN on the virtual board."""

import pytest

WITH = ("--board", "rpi4", "--with", "serializer,execute-network,pyarmnn,onnx")


@pytest.mark.full
def test_they_pass_on_a_board_once_it_has_python_and_numpy(on_board, old, install_python, install_numpy):
    assert "has no python3" in on_board("deploy", *WITH, code=4)["error"]["message"]
    install_python()
    assert "PyArmNN needs numpy" in on_board("deploy", *WITH, code=4)["error"]["message"]
    install_numpy()
    assert on_board("deploy", *WITH)["results"][0]["smoked"]
    ran = on_board("run", "--", "python3", "-c", "import pyarmnn; print(pyarmnn.GetVersion())")
    assert ran["results"][0]["stdout"].endswith("33.0.0\n")
