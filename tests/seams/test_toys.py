"""A new route, model format and component each take one module and one table row, as docs/extending.md says."""

import shutil
from functools import partial
from pathlib import Path

import pytest
from support import cli
from support.models import chain, save

# Each toy's module, the table that lists it, and its row.
TOYS = {
    "route.py": (
        "routes/toy.py",
        "routes/table.py",
        'RouteSpec("toy", "nnship.routes.toy:ToyRoute", Runtime("toy", "Toy"), ("toy", "tflite"), ("toy",))',
    ),
    "model_format.py": (
        "models/toy.py",
        "models/table.py",
        'FormatSpec("toy", "Toy", ".toy", "nnship.models.toy:ToyFormat")',
    ),
    "component.py": (
        "components/toy.py",
        "boards/components.py",
        'ComponentSpec("toy", "nnship.components.toy:component", "nnship.components.toy:self_test")',
    ),
}
_CHECKOUT = ("src", "board_profiles", "toolchains", "recipes", "docker", "native", "conanfile.py", "LICENSE")


@pytest.fixture
def package(tmp_path):
    """The package in a copy of the checkout, with the toys added."""
    checkout = tmp_path / "checkout"
    for name in _CHECKOUT:
        (shutil.copytree if (cli.ROOT / name).is_dir() else shutil.copy)(cli.ROOT / name, checkout / name)
    package = checkout / "src/nnship"
    for toy, (module, table, row) in TOYS.items():
        shutil.copy(Path(__file__).parent / "toys" / toy, package / module)
        before, rows, after = (package / table).read_text().partition("_ROWS = (\n")
        (package / table).write_text(before + rows + after.replace("\n)\n", f"\n    {row},\n)\n", 1))
    return package


@pytest.fixture
def with_toys(package, tmp_path):
    (tmp_path / "relu.toy").write_text("TOY RELU 8")
    return partial(cli.run, cwd=tmp_path, env={"PYTHONPATH": package.parent})


def test_the_command_line_knows_the_toys(with_toys):
    text = " ".join(with_toys("smoke", "--help").out.split())
    assert ".toy" in text and "or toy" in text
    plan = with_toys("show", "--board", "rpi4", "--with", "toy", "--json").json
    assert "toy" in [package["name"] for package in plan["packages"]]
    refused = with_toys("smoke", "--board", "rpi4", "--model", "relu.toy", code=2).err
    assert "relu.toy is a Toy model, and --via parser takes only TF Lite models" in refused
    assert "use --via toy" in refused


def test_the_toys_run_and_are_judged(with_toys, tmp_path, bundle):
    (tmp_path / "abs.toy").write_text("TOY ABS 8")
    models = ("--model", "relu.toy", "--model", "abs.toy")
    right, wrong = with_toys("smoke", "--board", "rpi4", *models, "--via", "toy", "--json", code=5).json["results"]
    assert (right["passed"], right["route"], right["reference"]) == (True, "toy", "NumPy")
    assert not wrong["passed"] and [(each["type"], each["backend"]) for each in wrong["faults"]] == [("ABS", "ToyCpu")]

    checked = with_toys("check", "--board", "rpi4", "--model", "relu.toy", "--via", "toy").out
    assert "partitions: 0-0 ToyCpu" in checked

    model = save(chain("RELU"), tmp_path)
    (verdict,) = with_toys(
        "bench", "--board", "rpi4", "--model", model, "--via", "parser,toy", "--runs", 9, "--json"
    ).json["verdicts"]
    assert verdict["fastest"] == verdict["winner"] == "toy"
    assert "Toy is" in verdict["text"] and "Arm NN" not in verdict["text"]


def test_a_toy_that_fails_its_self_test_fails_the_build(with_toys, package, bundle):
    module = package / "components/toy.py"
    module.write_text(module.read_text().replace("value > 0 ? value : 0", "value"))
    assert "the toy fails" in with_toys("build", "--board", "rpi4", "--with", "toy", code=5).err
