import re
from pathlib import Path

import pytest
from support.cli import public_file

from nnship.engines.choose import choose_engine
from nnship.plan.toolchains import choose_toolchain
from nnship.progress import SILENT
from nnship.qualify.android_cases import load_cases
from nnship.qualify.catalog import small_network
from nnship.qualify.trials import Trials
from nnship.workflows.nnapi_cases import check_cases

SCENARIOS = re.findall(r"SCENARIO\((?!name)(\w+)\)", (Path(__file__).parent / "programs/contract.cpp").read_text())


def make_programs(workshop):
    return (
        workshop.make("contract", "programs/contract.cpp"),
        workshop.make("random_calls", "programs/random_calls.cpp", "qualify/cases.cpp"),
        workshop.make("offset.so", "programs/offset_plugin.c", shared=True),
    )


def check_scenario(device, contract, scenario):
    ran = device.run([contract, scenario], 600)
    assert (ran.code, ran.stdout) == (0, "passed\n"), ran.stderr[-3000:]


def check_random_calls(device, program, cases_file, count):
    ran = device.run([program, cases_file, "0", str(count)], 3000)
    assert ran.code == 0, ran.stdout + ran.stderr[-3000:]
    computed, refused = map(int, ran.stdout.split())
    assert computed > count / 5, "too few sequences reach a kernel"
    assert refused > count


@pytest.fixture(scope="module")
def programs(workshop):
    return make_programs(workshop)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_c_abi(programs, emulator, with_environment, scenario):
    check_scenario(with_environment(emulator, NNSHIP_NNAPI_PLUGINS=programs[2]), programs[0], scenario)


def test_a_plan_is_made_once_for_each_value_and_only_the_latest_four_are_kept(programs, emulator, with_environment):
    ran = with_environment(emulator, NNSHIP_NNAPI_LOG="info").run([programs[0], "plans_are_kept_by_value"], 600)
    assert ran.stderr.count("partition 0 on armnn-CpuAcc") == 6


def test_random_call_sequences_never_crash(programs, emulator, cases_file):
    check_random_calls(emulator, programs[1], cases_file, 1500)


@pytest.fixture(scope="module")
def sanitized(host, new_workshop):
    """A workshop that holds the runtime and nnship-qualify, compiled with ASan and UBSan."""
    board, bundle, _ = host
    engine = choose_engine(choose_toolchain(board))
    engine.prepare(SILENT)
    flags = ("-g1", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all")
    workshop = new_workshop(engine, bundle, *flags, "-static-libasan", "-static-libubsan")
    workshop.make("libneuralnetworks.so", "nnapi/src/**/*.cpp", shared=True)
    (workshop.folder / "bin").mkdir()
    workshop.make("bin/nnship-qualify", "qualify/*.cpp")
    assert b"__asan_report" in (workshop.folder / "libneuralnetworks.so").read_bytes()
    return workshop


@pytest.mark.real
@pytest.mark.full
@pytest.mark.parametrize("open_shapes", [False, True])
def test_androids_cases_are_clean_under_sanitizers(host, sanitized, open_shapes):
    trials = Trials(host[2], str(sanitized.folder))
    check = check_cases(trials, load_cases(public_file("nnapi-cases", ""), open_shapes))
    assert (check["right"], check["problems"]) == (check["of"], []), trials.log[-3000:]


@pytest.mark.real
@pytest.mark.full
def test_the_runtime_is_clean_under_sanitizers(host, sanitized, with_environment, all_cases, cases_file):
    contract, random_calls, plugin = make_programs(sanitized)
    device = with_environment(host[2], NNSHIP_NNAPI_PLUGINS=plugin)
    for scenario in SCENARIOS:
        check_scenario(device, contract, scenario)
    check_random_calls(device, random_calls, cases_file, 30_000)
    trials = Trials(device, str(sanitized.folder))
    assert trials.cover(all_cases).problems == [], trials.log[-3000:]
    stressed = trials.stress([small_network(number) for number in range(8)], threads=8, executions=10_000)
    assert (stressed.executions, stressed.problems) == (10_000, []), trials.log[-3000:]
