"""check, smoke, bench and tune through the real Arm NN."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as tflite
from support import models

from nnship.evaluation import sweep, timings
from nnship.evaluation import vectors as exams
from nnship.evaluation.evaluate import evaluate
from nnship.evaluation.seeded import candidates
from nnship.evaluation.spec import ModelSpec
from nnship.evaluation.vectors import make_vectors
from nnship.models.formats import reference_outputs
from nnship.models.model import TYPES
from nnship.models.reference import CannotRun
from nnship.models.tflite.builtin import builtin_models
from nnship.models.tflite.graph import Graph
from nnship.models.tflite.reader import parse_model
from nnship.progress import SILENT
from nnship.routes.parser import ParserRoute
from nnship.routes.result import Settings, Timing
from nnship.routes.route import Job

pytestmark = pytest.mark.usefixtures("bundle")
FLOAT, INT8 = builtin_models()
BOTH = Settings(("CpuAcc", "CpuRef"))


class Meddling:
    """The emulator, with a fault injected after each put or before each run."""

    def __init__(self, device, after_put=lambda folder: None, before_run=lambda argv: argv):
        self._device, self._after_put, self._before_run = device, after_put, before_run

    def put(self, local, remote):
        self._device.put(local, remote)
        self._after_put(Path(remote))

    def run(self, argv, timeout):
        return self._device.run(self._before_run(list(argv)), timeout)

    def __getattr__(self, name):
        return getattr(self._device, name)


def spoil_weights(folder, model, layer):
    (weights,) = [tensor for tensor in model.tree.subgraphs[0].tensors if tensor.name == f"{layer}/weights".encode()]
    values = model.tree.buffers[weights.buffer].data.view(model.inputs[0].type)
    for path in folder.glob("*/model.tflite"):
        path.write_bytes(path.read_bytes().replace(values.tobytes(), values[::-1].tobytes()))


def test_smoke_runs_the_built_in_model_by_default(nnship):
    results = nnship("smoke", "--board", "rpi4", "--json").json["results"]
    assert [(each["model"], each["device"], each["emulated"], each["passed"]) for each in results] == [
        ("builtin-float32", "emulator", True, True),
        ("builtin-int8", "emulator", True, True),
    ]
    for result in results:
        assert [(layer["name"], layer["backend"]) for layer in result["layers"]] == [
            (operator.name, "CpuAcc") for operator in INT8.operators
        ]
        assert result["top"][0]["score"] > result["top"][4]["score"]


def test_every_type_and_many_inputs_and_outputs(route):
    model = models.pass_through(TYPES)
    examined = evaluate(make_vectors(ModelSpec(allow_fallback=("all",)), model), route, BOTH)
    assert examined.problems == []
    for case, outputs in zip(examined.exam.cases, examined.run.outputs, strict=True):
        assert [(x.dtype, x.tobytes()) for x in outputs] == [(x.dtype, x.tobytes()) for x in case.tensors]


def test_a_fall_to_cpuref_fails_unless_it_is_allowed(nnship, tmp_path):
    smoke = ("smoke", "--board", "rpi4", "--model", models.save(models.with_a_slow_layer(), tmp_path), "--json")
    failed = nnship(*smoke, code=5).json
    assert [layer["backend"] for layer in failed["results"][0]["layers"][:3]] == ["CpuAcc", "CpuRef", "CpuAcc"]
    assert "fell to the slow CpuRef: CEIL 'ceil1'" in failed["error"]["message"]
    assert nnship(*smoke, "--allow-fallback", "ceil").json["ok"]
    assert nnship(*smoke, "--allow-fallback", "ceil1").json["ok"]
    assert "did you mean 'CEIL'" in nnship(*smoke, "--allow-fallback", "ciel", code=2).err


def test_check_gives_backends_partitions_and_reasons(nnship, tmp_path):
    path = models.save(models.with_a_slow_layer(), tmp_path)
    result = nnship("check", "--board", "rpi4", "--model", path, "--json").json
    assert [part["backend"] for part in result["partitions"]] == ["CpuAcc", "CpuRef", "CpuAcc"]
    assert [[refusal["by"] for refusal in layer["refusals"]] for layer in result["layers"]] == [[], ["CpuAcc"], []]
    assert result["layers"][1]["outputs"][0]["shape"] == [1, 8]


@pytest.mark.parametrize("task", ["check", "smoke"])
def test_all_unsupported_operators_are_reported(nnship, tmp_path, task):
    path = models.save(models.chain("ATAN2", "RELU", "BITCAST"), tmp_path)
    shown = nnship(task, "--board", "rpi4", "--model", path, code=5).out
    assert "operator 0, ATAN2 'atan20': the parser: it does not know ATAN2" in shown
    assert "operator 2, BITCAST" in shown
    assert "operator 1," not in shown


@pytest.mark.parametrize(("model", "layer"), [(FLOAT, "depthwise"), (INT8, "pointwise")], ids=["float", "int8"])
def test_weights_corrupted_on_the_device_are_traced_to_their_layer(emulator, bundle, model, layer):
    puts = []

    def corrupt_once(folder):
        puts.append(folder)
        if len(puts) == 1:
            spoil_weights(folder, model, layer)

    examined = evaluate(
        make_vectors(ModelSpec(), model), ParserRoute(Meddling(emulator, corrupt_once), str(bundle.root)), BOTH
    )
    assert [(fault.name, fault.backend, fault.cpuref_agrees) for fault in examined.faults] == [(layer, "CpuAcc", False)]
    assert "the device's copy of the model differs from the file that was sent" in examined.problems


def wrong_when(flag, emulator, bundle):
    """A route on which one layer computes wrongly whenever the runner is given `flag`."""

    def meddle(argv):
        if flag in argv:
            spoil_weights(Path(argv[-1]).parent, FLOAT, "pointwise")
        return argv

    route = ParserRoute(Meddling(emulator, before_run=meddle), str(bundle.root))
    run = route.run
    route.run = lambda *given: [replace(each, device_copy=FLOAT.data) for each in run(*given)]
    return route


def test_a_wrong_kernel_is_told_from_wrong_weights(emulator, bundle):
    examined = evaluate(make_vectors(ModelSpec(), FLOAT), wrong_when("CpuAcc,CpuRef", emulator, bundle), BOTH)
    assert [(fault.name, fault.cpuref_agrees) for fault in examined.faults] == [("pointwise", True)]
    assert "CpuRef agrees with the reference" in examined.problems[-1]


def test_an_input_that_is_never_bound_is_caught(emulator, bundle):
    def blank(folder):
        for path in folder.glob("*/in/*.bin"):
            path.write_bytes(bytes(path.stat().st_size))

    route = ParserRoute(Meddling(emulator, blank), str(bundle.root))
    assert "is stuck" in evaluate(make_vectors(ModelSpec(), INT8), route, BOTH, diagnose=False).problems[0]


def test_a_hang_is_a_failed_check_that_names_the_layer(route):
    graph = Graph()
    source, rectified, result = (graph.tensor(name, "float32", (1, 96, 96, 64)) for name in ("in", "relu", "endless"))
    constants = [graph.constant(str(len(shape)), np.ones(shape, np.float32)) for shape in ((64, 3, 3, 64), (64,))]
    graph.operator("RELU", [source], [rectified])
    graph.operator("CONV_2D", [rectified, *constants], [result], tflite.Conv2DOptionsT(0, 1, 1))
    model = parse_model("slow", graph.finish([source], [result]))
    examined = evaluate(make_vectors(ModelSpec(count=2), model), route, Settings(("CpuRef",), timeout=5))
    assert "timed out after 5 s" in examined.problems[0]
    assert "endless" in [fault.name for fault in examined.faults]


def test_cpuref_is_the_reference_where_litert_cannot_run(route, monkeypatch):
    def refuse(*given):
        raise CannotRun("no kernel")

    monkeypatch.setattr(exams, "reference_outputs", refuse)
    exam = make_vectors(ModelSpec(), FLOAT)
    assert (exam.reference, evaluate(exam, route, BOTH).problems) == ("CpuRef", [])
    assert "LiteRT cannot run this model (no kernel)" in exam.notes[0]
    assert "use --expected" in evaluate(exam, route, Settings(("CpuRef",))).problems[0]


def test_a_project_file_with_a_folder_labels_and_expected_outputs(nnship, tmp_path):
    cases = candidates(INT8, 5, 4)
    picks = [int(answer[0].argmax()) for answer in reference_outputs(INT8, cases)]
    for number, (case, truth) in enumerate(zip(cases, [*picks[:3], (picks[3] + 1) % 10], strict=True)):
        (tmp_path / f"set/class {truth}").mkdir(parents=True, exist_ok=True)
        np.save(tmp_path / f"set/class {truth}/{number}.npy", case[0])
    (tmp_path / "labels.txt").write_text("".join(f"class {index}\n" for index in range(10)))
    own, slow = (models.save(model, tmp_path).name for model in (INT8, models.with_a_slow_layer()))
    (tmp_path / "nnship.yaml").write_text(
        f"schema: 1\nboards: [rpi4]\nmodels:\n- {{path: {own}, input: set, labels: labels.txt, tolerance: 9}}\n"
        f"- {{path: {slow}, allow_fallback: CEIL}}\n"
    )
    first, second = nnship("smoke", "--outputs", "saved", "--json", cwd=tmp_path / "set").json["results"]
    assert (first["cases"]["agreeing"], first["cases"]["accuracy"], first["outputs"][0]["tolerance"]) == (4, 0.75, 9)
    assert first["top"][0]["label"] == f"class {first['top'][0]['index']}"
    assert second["passed"]

    saved = shutil.move(tmp_path / "set/saved/builtin-int8.tflite-rpi4-emulator", tmp_path / "expected")
    shutil.rmtree(tmp_path / "set/saved")
    again = ("smoke", "--model", own, "--input", "set", "--expected", saved, "--tolerance", 0, "--json")
    (result,) = nnship(*again).json["results"]
    assert (result["reference"], result["outputs"][0]["tolerance"]) == ("expected", 0)
    changed = next(saved.rglob("*.npy"))
    np.save(changed, np.roll(np.load(changed), 1))
    assert "suspect the expected output" in nnship(*again, code=5).json["error"]["message"]


def test_bench_stores_a_run_that_compare_reads(nnship, tmp_path):
    model = models.save(INT8, tmp_path)
    # Without fp16, it shares rpi4's build.
    (tmp_path / "a76.yaml").write_text("schema: 1\nextends: rpi5\nfeatures: [neon, dotprod]\n")
    printed = nnship("bench", "--board", "rpi4", "--board", "a76.yaml", "--model", model, "--threads", 1, "--json").json
    pi4, pi5 = printed["results"]
    assert len(pi4["times_ms"]) == 30
    assert 0 < pi4["latency_ms"]["p50"] <= pi4["latency_ms"]["p90"] <= pi4["latency_ms"]["p99"]
    assert all(layer["mean_ms"] > 0 and layer["kernels"] for layer in pi4["layers"])
    assert sum(layer["mean_ms"] for layer in pi4["layers"]) < pi4["profiled_ms"]
    assert (pi4["settings"]["threads"], pi4["conditions"]) == (1, None)
    assert ["_dot" in json.dumps(result["layers"]) for result in (pi4, pi5)] == [False, True]
    same = nnship("compare", "--base", printed["stored"], "--new", printed["stored"]).out
    assert same.startswith("SAME  builtin-int8.tflite for rpi4 on emulator (emulated)")


def test_names_stay_text_through_the_runner(route):
    model = models.chain("RELU", "CEIL", names=[models.NASTY, models.NASTY])
    examined = evaluate(make_vectors(ModelSpec(allow_fallback=("all",)), model), route, BOTH, Timing(0, 1, 1))
    assert examined.problems == []
    assert [(layer.name, bool(layer.times_ms)) for layer in examined.run.layers[:2]] == [(models.NASTY, True)] * 2


@pytest.mark.parametrize("bus", ["soc", "soc@107c000000"], ids=["Pi 4", "Pi 5"])
def test_big_cores_clocks_and_heat_come_from_sysfs(route, emulator, bundle, tmp_path, bus):
    *little, big = route.run([Job(INT8)], replace(BOTH, cpus="all"))[0].cpus
    files = {"class/thermal/thermal_zone1/temp": 84000, f"devices/platform/{bus}/{bus}:firmware/get_throttled": "50005"}
    files |= {"class/thermal/thermal_zone2/type": "PMIC-Die", "class/thermal/thermal_zone2/temp": 100000}
    for cpu in (*little, big):
        facts = {"cpufreq/scaling_governor": "ondemand", "cpufreq/scaling_cur_freq": 600000}
        facts |= {"cpufreq/cpuinfo_max_freq": 1800000, "cpu_capacity": 1024 if cpu == big else 414}
        files |= {f"devices/system/cpu/cpu{cpu}/{name}": value for name, value in facts.items()}
    for name, value in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{value}\n")
    device = Meddling(emulator, before_run=lambda argv: [*argv, "--sysfs", str(tmp_path)])
    (run,) = ParserRoute(device, str(bundle.root)).run([Job(INT8, candidates(INT8, 0, 1))], BOTH, Timing(0, 1))
    conditions, warnings = timings.describe_conditions(run.conditions)
    assert (run.cpus, run.threads) == ((big,), 1)
    assert conditions == {"governor": "ondemand", "clock_mhz": [600, 600], "max_clock_mhz": 1800, "celsius": [84, 84]}
    assert [warning.startswith("throttling") for warning in warnings] == [True, True, True, False]


def test_a_core_that_the_device_lacks(nnship):
    assert "there is no core 1000" in nnship("smoke", "--board", "rpi4", "--cpus", "1000", code=2).err


def test_fp16_without_fp16_kernels_is_pointed_out(nnship, tmp_path):
    ran = nnship("smoke", "--board", "rpi4", "--model", models.save(FLOAT, tmp_path), "--fp16", "--json")
    assert "no layer runs in float16" in ran.json["results"][0]["warnings"][0]


def test_tune_drops_a_setting_that_gives_a_wrong_answer(emulator, bundle, rpi4):
    exam, route = make_vectors(ModelSpec(), FLOAT), wrong_when("--fast-math", emulator, bundle)
    settings = sweep.candidates(exam, rpi4, replace(BOTH, threads=1), ["threads", "fp16", "gemm"], route)
    plain, fast = sweep.sweep(exam, route, settings, Timing(0, 6), SILENT)
    assert (plain.dropped, len(plain.times_ms)) == (None, 6)
    assert "differs from the reference" in fast.dropped
    assert sweep.recommend([plain, fast]) == (plain, "every other setting was dropped")


def test_tune_recommends_one_of_its_trials(nnship, tmp_path):
    ran = nnship("tune", "--board", "rpi4", "--model", models.save(INT8, tmp_path), "--runs", 6, "--json")
    (result,) = ran.json["results"]
    assert result["trials"][0]["flags"] == ""
    assert [trial for trial in result["trials"] if trial["verdict"] == "recommended"] == [result["recommended"]]
