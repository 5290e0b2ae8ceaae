"""Programs that read a release's --json keep working: every key stays, with the same kind of value.

The cases that need the virtual board are in tests/devices/test_released_json.py, where they share its boot.
"""

import os
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as tflite
from frozen.release import STORED_RUN, dead_device, slowed_run
from frozen.runner_jobs import COMPONENTS
from frozen.task_json import run_and_hold
from nnship.inference.builtin import builtin_models
from nnship.inference.graph import Graph
from nnship.inference.nnapi.catalog import cases_for
from nnship.inference.nnapi.operations import TYPES
from nnship.inference.onnx.builtin import builtin_model
from support import applications, models
from support.conan_server import PASSWORD, USER, conan_server
from support.disk_tools import Tools
from support.os_images import WITH_SEED, make_image, sha256
from support.relay import refusing_port
from support.rig import make_key

from nnship.devices.emulator import Emulator

RPI4 = ("--board", "rpi4")
EVERY_ROUTE = (*RPI4, "--with", ",".join(COMPONENTS))
BRIEFLY = ("--warmup", 0, "--runs", 5, "--count", 2)


@pytest.fixture
def holds(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return partial(run_and_hold, monkeypatch, capsys)


@pytest.fixture
def classifier(tmp_path):
    return models.save(builtin_models()[1], tmp_path)


@pytest.mark.parametrize(
    ("task", "arguments"),
    [
        *((task, RPI4) for task in ("build", "check", "smoke", "bench", "tune", "qualify", "shell")),
        *((task, ("--device", "virtual")) for task in ("probe", "deploy", "rollback", "status")),
        *((task, ()) for task in ("virtual", "clean", "test", "evidence")),
        ("run", ("--device", "virtual", "--", "true")),
        ("push", (*RPI4, "--remote", "http://conan.invalid")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_dry(holds, empty_cache, task, arguments):
    holds(f"{task} --dry", "--dry", *arguments)


def test_boards(holds, tmp_path):
    holds("boards")
    (tmp_path / "board_profiles").mkdir()
    (tmp_path / "board_profiles/broken.yaml").write_text("schema: 1\n")
    holds("boards with a broken profile")


def test_show(holds, tmp_path):
    holds("show", *RPI4)
    (tmp_path / "listed.yaml").write_text("schema: 1\nextends: rock5b\narmnn: 24.08\ncompiler_flags: -O2\n")
    holds("show for several boards", "--board", "listed.yaml", "--board", "android-arm64", *RPI4)
    holds("show with bad input", "--board", "no-such-board", code=2)


def test_matrix(holds, tmp_path):
    holds("matrix", *RPI4, "--board", "rpi5")
    (tmp_path / "board_profiles").mkdir()
    (tmp_path / "board_profiles/old.yaml").write_text("schema: 1\nextends: rpi4\nglibc: 2.12\n")
    holds("matrix that skips a board", "--board", "all")


def test_compare(holds, tmp_path):
    holds("compare", "--base", STORED_RUN, "--new", STORED_RUN)
    holds("compare with a regression", "--base", STORED_RUN, "--new", slowed_run(tmp_path), code=5)


def test_doctor(holds, empty_cache, monkeypatch):
    empty_cache.write_text("a file, where the cache's folder should be")
    with refusing_port() as proxy:  # so that upstream's server is not asked
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.setenv("http_proxy", os.environ["https_proxy"])
        holds("doctor", code=3)


def test_clean(holds, empty_cache):
    (empty_cache / "logs").mkdir(parents=True)
    (empty_cache / "logs/build.log").write_text("text")
    holds("clean")


def test_shell(holds):
    holds("shell", *RPI4, code=2)


def test_virtual_stop(holds, tmp_path, monkeypatch):
    monkeypatch.setenv("NNSHIP_VIRTUAL_BOARD", str(tmp_path / "board"))
    holds("virtual --stop", "--stop")


@pytest.mark.parametrize("task", ["probe", "status", "run", "rollback", "bench", "tune", "qualify"])
def test_devices_that_fail(holds, tmp_path, task):
    measuring = ("--live", "--model", models.save(models.chain("RELU"), tmp_path), "--count", 2)
    more = {
        "run": ("--", "true"),
        "rollback": ("--canary", 1),
        "bench": measuring,
        "tune": measuring,
        "qualify": ("--live",),
    }
    with dead_device() as first, dead_device() as second:
        holds(f"{task} when the devices fail", "--device", first, "--device", second, *more.get(task, ()), code=4)


def test_build(holds, bundle, tmp_path):
    holds("build", *RPI4)
    make_key(tmp_path / "key")
    applications.write_project(tmp_path)
    holds("build with an application and a signature", "--sign", "key")


@pytest.mark.full
def test_build_that_compiles(holds, bundle, tmp_path):
    (tmp_path / "mine.yaml").write_text("schema: 1\nextends: rpi4\nplugins: [plugin.cpp]\n")
    source = Path(__file__).parents[2] / "examples/plugins/max_alpha.cpp"
    (tmp_path / "plugin.cpp").write_text(f"{source.read_text()}// in no cache: {os.urandom(8).hex()}\n")
    holds("build that compiles", "--board", "mine.yaml")


def test_audit(holds, bundle):
    library = bundle.root / "lib/libneuralnetworks.so"
    holds("audit", *RPI4, "--path", bundle.root / "lib")
    holds("audit with findings", *RPI4, "--path", library, "--glibc", "2.17", code=5)


@pytest.mark.full
def test_push(holds, bundle, tmp_path, monkeypatch):
    for name, value in {
        "no_proxy": "127.0.0.1",
        "NNSHIP_REMOTE_USER": USER,
        "NNSHIP_REMOTE_PASSWORD": PASSWORD,
    }.items():
        monkeypatch.setenv(name, value)
    with conan_server(tmp_path) as address:
        holds("push", *RPI4, "--remote", address)


def test_check(holds, bundle, tmp_path):
    holds("check", *RPI4, "--model", models.save(models.with_a_slow_layer(), tmp_path))
    refused = models.save(models.chain("RELU", "BITCAST", dtype="int8", scales=[0.5]), tmp_path)
    holds("check with an unsupported operator", *RPI4, "--model", refused, code=5)


@pytest.mark.parametrize(("route", "operators"), [("delegate", ("RELU", "CEIL")), ("nnapi", ("RELU",))])
def test_check_through_a_route_that_shares_the_model_out(holds, equipped_bundle, tmp_path, route, operators):
    model = models.save(models.chain(*operators), tmp_path)
    holds(f"check --via {route}", *EVERY_ROUTE, "--model", model, "--via", route)


def test_check_for_an_onnx_model(holds, equipped_bundle, tmp_path):
    (tmp_path / "model.onnx").write_bytes(builtin_model().data)
    holds("check for an ONNX model", *EVERY_ROUTE, "--model", "model.onnx", "--mended", "mended")


def test_smoke(holds, bundle, classifier, tmp_path):
    np.save(tmp_path / "input.npy", np.zeros((1, 16, 16, 3), np.int8))
    (tmp_path / "labels.txt").write_text("\n".join("abcdefghij"))
    (tmp_path / "truth.csv").write_text("input.npy,c\n")
    files = ("--input", "input.npy", "--labels", "labels.txt", "--truth", "truth.csv", "--outputs", "outputs")
    holds("smoke", *RPI4, "--model", classifier, *files)


def test_smoke_for_a_map_of_classes(holds, bundle, tmp_path):
    graph = Graph()
    scores, classes = graph.tensor("scores", "float32", (1, 8, 8, 3), ()), graph.tensor("map", "int32", (1, 8, 8), ())
    axis = graph.constant("axis", np.array([3], np.int32))
    graph.operator("ARG_MAX", [scores, axis], [classes], tflite.ArgMaxOptionsT(tflite.TensorType.INT32))
    (tmp_path / "map.tflite").write_bytes(graph.finish([scores], [classes]))
    holds("smoke for a map of classes", *RPI4, "--model", "map.tflite", "--allow-fallback", "all")


def test_smoke_with_a_faulty_layer(holds, bundle, tmp_path, monkeypatch):
    graph, weights = Graph(), np.arange(8, dtype=np.float32).reshape(1, 8)
    first, total = (graph.tensor(name, "float32", (1, 8), ()) for name in ("first", "total"))
    graph.operator("ADD", [first, graph.constant("weights", weights)], [total], tflite.AddOptionsT())
    (tmp_path / "add.tflite").write_bytes(graph.finish([first], [total]))
    put = Emulator.put

    def put_with_damage(device, local, remote):
        put(device, local, remote)
        for model in Path(remote).glob("*/model.tflite"):
            model.write_bytes(model.read_bytes().replace(weights.tobytes(), (weights + 9).tobytes()))

    monkeypatch.setattr(Emulator, "put", put_with_damage)
    holds("smoke with a faulty layer", *RPI4, "--model", "add.tflite", code=5)


def test_bench_through_several_routes(holds, equipped_bundle, classifier):
    routes = ("--via", "parser,delegate,litert")
    holds("bench through several routes", *EVERY_ROUTE, "--model", classifier, *routes, *BRIEFLY)


def test_bench(holds, bundle, classifier, monkeypatch):
    monkeypatch.setattr(Emulator, "emulated", False)  # only hardware has `conditions`
    holds("bench", *RPI4, "--model", classifier, *BRIEFLY)


def test_tune(holds, bundle, classifier):
    holds("tune", *RPI4, "--model", classifier, "--backends", "CpuAcc", "--threads", 1, "--cpus", "all", *BRIEFLY)


def test_qualify(holds, bundle, monkeypatch):
    monkeypatch.setattr("nnship.workflows.qualify.operation_cases", lambda: cases_for("ABS", TYPES["F"]))
    holds("qualify", *RPI4, "--threads", 2, "--executions", 20, "--soak", 1, "--max-growth", 2**20)


@pytest.mark.real
def test_flash(holds, tmp_path):
    holds("flash --list", "--list")
    image = make_image(Tools(), tmp_path / "os.img", WITH_SEED, boot_mib=2)
    make_key(tmp_path / "key")
    card = ("--image", image, "--to", "card.img", "--hostname", "gate", "--ssh-key", "key.pub", "--no-bundle")
    holds("flash --dry", *card, "--dry")
    holds("flash", *card, "--sha256", sha256(image))
