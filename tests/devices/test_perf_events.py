"""Perf events for each layer, through the real kernel of the virtual board, whose emulated cores count only cycles."""

import pytest

from nnship.devices.counters import PerfCounting
from nnship.evaluation.evaluate import evaluate
from nnship.evaluation.spec import ModelSpec
from nnship.evaluation.vectors import make_vectors
from nnship.models.tflite.builtin import builtin_models
from nnship.progress import SILENT
from nnship.routes.parser import ParserRoute
from nnship.routes.result import Settings, Timing
from nnship.workflows.costs import add_costs
from nnship.workflows.models import record_of
from nnship.workflows.targets import Target


@pytest.mark.full
def test_cycles_are_counted_once_they_are_allowed(rig, installed, rpi4):
    # A device that has not been probed is taken for hardware.
    device, root = rig.connect("virtual"), f"{installed[0]}/current"
    target, vectors = Target(rpi4, device, root, ""), make_vectors(ModelSpec(operator_check=False), builtin_models()[1])
    evaluation = evaluate(vectors, ParserRoute(device, root), Settings(rpi4.backends), Timing(0, 1, 1))

    def costs(paranoia):
        rig.root(f"echo {paranoia} >/proc/sys/kernel/perf_event_paranoid")
        add_costs(result := record_of(evaluation, target, "parser"), evaluation, target, 0, SILENT)
        return result

    refused = costs(3)
    assert refused["passed"] and "cycles" not in refused and "perf_event_paranoid=2" in refused["no_counts"]
    allowed = costs(2)
    assert allowed["cycles"] > 0 and all(layer["cycles"] > 0 for layer in allowed["layers"])
    assert "cache_misses" not in allowed and "cache misses" in allowed["no_counts"]
    # An event with a known count shows that it is the event, and not time, that the clocks tell.
    faults = PerfCounting(device, root, "page_faults").run(["date", "+%s"], 60)
    assert (faults.code, faults.stdout) == (0, "0\n")
    device.close()
