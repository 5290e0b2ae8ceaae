"""Instructions on the emulator: that they are true counts, on every CPU and route, and that `compare` goes by them."""

import json
from dataclasses import replace

import pytest
from support.cli import EQUIPPED
from support.models import chain, save
from support.networks import Network

from nnship.boards.catalog import load_profile
from nnship.devices.counters import PerfCounting
from nnship.devices.emulator import Emulator
from nnship.devices.qemu import cpu_model, is_newer
from nnship.engines.engine import Command
from nnship.evaluation.counting import count_events
from nnship.evaluation.seeded import candidates
from nnship.routes.parser import ParserRoute
from nnship.routes.result import Settings
from nnship.routes.route import Job

# Prints how far each clock moves over TURNS turns of a loop of two instructions, beyond one turn's worth.
LOOP = r"""
#include <stdio.h>
#include <sys/time.h>
#include <time.h>
static long by_clock(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000 + t.tv_nsec / 1000;
}
static long by_day(void) { struct timeval t; gettimeofday(&t, 0); return t.tv_sec * 1000000 + t.tv_usec; }
static long over(long (*now)(void), long turns) {
    long start = now();
    __asm__ volatile("1: subs %0, %0, #1\n bne 1b" : "+r"(turns) : : "cc");
    return now() - start;
}
int main(void) {
    by_clock(), by_day();
    printf("%ld %ld", over(by_clock, 1500001) - over(by_clock, 1), over(by_day, 1500001) - over(by_day, 1));
}
"""


def two_convolutions():
    """Large enough that the few thousand instructions between its layers are a small share."""
    network = Network("float32", (1, 24, 24, 16))
    network.convolve("wide", 256, 1)
    network.convolve("narrow", 32, 1)
    return network.finish()


def with_cores(name):
    return replace(load_profile("rpi4"), cores={name: 4})


@pytest.fixture(scope="module")
def loop(engine, tmp_path_factory):
    folder = tmp_path_factory.mktemp("loop")
    (folder / "loop.c").write_text(LOOP)
    assert engine.run(Command([engine.toolchain.tool("gcc"), "loop.c", "-o", "loop"], folder)).code == 0
    return str(folder / "loop")


@pytest.mark.parametrize("core", ["cortex-a72", "cortex-a55", "neoverse-v1"])
def test_a_loop_of_known_length_is_counted_exactly(loop, core):
    emulator = Emulator(with_cores(core))
    assert emulator.counting().run([loop], 300).stdout == "3000000 3000000"
    assert emulator.cpu == core or not is_newer(with_cores(core))


def test_a_board_with_large_pages_or_32_bits_keeps_the_qemu_that_has_them():
    assert cpu_model(replace(with_cores("cortex-a55"), page_size=16384)) == "cortex-a76"
    assert cpu_model(replace(load_profile("rpi4-32"), cores={"cortex-a55": 4})) == "cortex-a15"


def test_counts_repeat_and_the_layers_add_up(emulator, bundle):
    model = two_convolutions()
    route, job = ParserRoute(emulator.counting(), str(bundle.root)), Job(model, candidates(model, 0, 1)[:1])
    first, second = (count_events(route, job, Settings(("CpuAcc",), threads=threads)) for threads in (1, 2))
    assert second.inference == pytest.approx(first.inference, rel=0.001)
    assert sum(events for _, events in first.layers) == pytest.approx(first.inference, rel=0.03)
    assert first.inference < first.first < first.load


def test_every_route_counts_its_layers(nnship, equipped_bundle, tmp_path):
    model = ("--model", save(two_convolutions(), tmp_path), "--no-operator-check")
    words = ("--via", "parser,delegate,nnapi,litert", *model, "--runs", 1, "--warmup", 0)
    ran = nnship("bench", *EQUIPPED, *words, "--json").json
    for result in ran["results"]:
        counted = sum(layer["instructions"] or 0 for layer in result["layers"])
        assert counted == pytest.approx(result["instructions"], rel=0.1), result["route"]
        assert result["instructions"] > result["multiply_adds"] / 4  # no instruction has more than four
        assert result["load_instructions"] > 0
    (verdict,) = ran["verdicts"]
    counts = {result["route"]: result["instructions"] for result in ran["results"]}
    assert (verdict["ranking"]["speed"], verdict["conclusive"]) == (sorted(counts, key=counts.get), False)
    assert "but not its use of caches" in verdict["text"]


def test_compare_fails_on_one_more_layer_and_names_it(nnship, bundle, tmp_path):
    def stored(*kinds):
        model = save(chain(*kinds, shape=(1, 4096)), tmp_path)
        return nnship("bench", "--board", "rpi4", "--model", model, "--runs", 1, "--warmup", 0, "--json").json["stored"]

    base, new = stored("TANH"), stored("TANH", "LOGISTIC")
    words = ("compare", "--base", base, "--new", new)
    (compared,) = nnship(*words, "--json", "--report", "c.md", "--report", "c.html", code=5).json["comparisons"]
    assert (compared["measure"], compared["total"]["noise_ms"]) == ("instructions", None)
    assert "these layers grew: LOGISTIC 'logistic1'" in compared["problems"][0]
    assert "instructions: slower" in (tmp_path / "c.md").read_text()
    assert "Instructions by layer" in (tmp_path / "c.html").read_text()
    assert "base instructions" in nnship(*words, "--threshold", "1000").out
    older = json.loads((tmp_path / base).read_text())
    del older["results"][0]["instructions"]
    (tmp_path / base).write_text(json.dumps(older))
    assert "too few runs" in nnship(*words, code=2).err  # so it went by time


def test_a_sustained_run_on_the_emulator_concludes_nothing(nnship, bundle, tmp_path):
    words = ("--model", save(chain("TANH"), tmp_path), "--runs", 1, "--sustain", 1, "--report", "r.html", "--json")
    (result,) = nnship("bench", "--board", "rpi4", *words).json["results"]
    windows = result["sustained"]["windows"]
    assert 1 <= len(windows) <= 21 and windows[-1]["seconds"] > 0.9 and all(each["runs"] for each in windows)
    assert (result["sustained"]["throttled"], windows[0]["clock_mhz"]) == (None, None)
    assert "only a board can show throttling" in (tmp_path / "r.html").read_text()


def test_a_kernel_without_perf_events_is_named(emulator, bundle):
    assert PerfCounting(emulator, str(bundle.root), "cycles").why_not() == "its kernel has no such perf event"
    assert "older" in PerfCounting(emulator, "/nowhere", "cycles").why_not()
