import json

import pytest

from nnship.commands.tasks import qualifying
from nnship.qualify.catalog import cases_for, small_network
from nnship.qualify.operations import TYPES
from nnship.qualify.trials import Trials
from nnship.workflows import qualify
from nnship.workflows.targets import Target

BRIEF = qualify.QualifyOptions(threads=2, executions=200, soak=1)


@pytest.fixture(scope="module")
def samples():
    return [small_network(number) for number in range(3)]


@pytest.fixture(scope="module")
def faulty(workshop, emulator, with_environment):
    library = workshop.make("faults.so", "programs/faults.cpp", shared=True)
    return lambda fault, **more: with_environment(emulator, LD_PRELOAD=library, FAULT=fault, **more)


@pytest.mark.parametrize(
    ("flags", "executions"), [(("--executions", 800), 800), pytest.param((), 10_000, marks=pytest.mark.full)]
)
def test_a_sound_stack_qualifies_on_eight_threads(nnship, bundle, tmp_path, flags, executions):
    ran = nnship("qualify", "--board", "rpi4", *flags, "--soak", "3s", "--report", "out/report.json")
    (result,) = json.loads((tmp_path / "out/report.json").read_text())["results"]
    coverage, concurrency, memory, recovery = result["checks"]
    assert "PASS  rpi4 on emulator (emulated): 4 of 4 checks" in ran.out
    assert (result["passed"], result["emulated"], result["bundle_sha256"]) == (True, True, bundle.sha256)
    assert {row["verdict"] for row in coverage["operations"]} == {"right"}
    assert [concurrency[name] for name in ("threads", "executions", "wrong", "failed")] == [8, executions, 0, 0]
    assert memory["readings"][-1]["seconds"] >= 3
    assert len(recovery["seconds"]) == 3


def test_a_wrong_kernel_and_a_crash_are_named_and_the_rest_still_run(faulty, bundle):
    cases = [cases_for(name, TYPES["F"])[0] for name in ("EXP", "NEG", "SQRT")]
    check = qualify.check_coverage(Trials(faulty("kernels"), str(bundle.root)), cases)
    assert [row["verdict"] for row in check["operations"]] == ["wrong", "wrong", "right"]
    assert check["problems"][0].startswith("EXP, float32 on armnn-CpuAcc: 102 of 102 values")
    assert "NEG, float32 on armnn-CpuRef: the process died of signal 11, a segmentation fault" in check["problems"]


def test_one_wrong_bit_under_load_fails_with_exit_5(faulty, bundle, rpi4, monkeypatch, capsys):
    from invoke import Context

    target = Target(rpi4, faulty("race"), str(bundle.root), bundle.sha256)
    monkeypatch.setattr(qualify, "on_each_target", lambda where, work, progress: work(target))
    monkeypatch.setattr(qualify, "operation_cases", lambda: cases_for("ABS", TYPES["F"]))
    with pytest.raises(SystemExit) as stopped:
        qualifying.qualify(Context(), board=["rpi4"], executions="200", soak="1", json=True)
    printed = json.loads(capsys.readouterr().out)
    assert (stopped.value.code, printed["ok"]) == (5, False)
    assert "concurrency: 1 of 200 executions gave a wrong answer" in printed["error"]["message"]


def test_a_leak_fails_the_soak(faulty, bundle, samples):
    check = qualify.check_memory(Trials(faulty("leak"), str(bundle.root)), samples, BRIEF, emulated=True)
    assert check["growth"]["heap_kb"] > 1000
    assert check["problems"] == [f"the heap grew by {check['growth']['heap_kb']} KB, and the limit is 256 KB"]


def test_a_lock_that_outlives_a_kill_fails_recovery(faulty, bundle, samples, tmp_path):
    check = qualify.check_recovery(Trials(faulty("lock", FAULT_FILE=tmp_path / "lock"), str(bundle.root)), samples)
    assert "a new process answered after only 0 of 3 kills" in check["problems"]


@pytest.mark.parametrize(
    ("text", "seconds"), [("90", 90), ("90s", 90), ("1.5 min", 90), ("8H", 28_800), ("2d", 172_800)]
)
def test_soak_times(text, seconds):
    assert qualifying._seconds(text) == seconds


@pytest.mark.parametrize("flag", [("--soak", "0s"), ("--report", "report.csv")])
def test_a_bad_flag_is_refused_before_any_build(nnship, empty_cache, flag):
    assert flag[0] in nnship("qualify", "--board", "rpi4", *flag, code=2).err
    assert not empty_cache.exists()
