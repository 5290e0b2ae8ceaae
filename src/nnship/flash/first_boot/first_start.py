"""What lets a card start its application's service with no host: a smoke test that the board's shell can judge."""

import shlex
from pathlib import Path

from nnship.devices.releases.service import prefix_unit, unit_name
from nnship.devices.releases.shipment import OURS, Shipment

SCRIPT = f"{OURS}/first-start.sh"
_JOB = f"{OURS}/first-start"


def first_start_files(shipment: Shipment, home: str, prefix: str) -> dict[str, bytes]:
    """Files for the card's release, if it has a service. `prefix` is absolute."""
    if not (application := shipment.application) or not application.service:
        return {}
    # These load LiteRT, which no other card needs.
    from nnship.evaluation.spec import ModelSpec
    from nnship.evaluation.tolerance import calibrate
    from nnship.evaluation.vectors import make_vectors
    from nnship.models.tflite.builtin import builtin_models
    from nnship.routes.runner_files import MODEL_FILE

    model = next(each for each in builtin_models() if each.outputs[0].type == "int8")  # a shell has only integers
    vectors = make_vectors(ModelSpec(operator_check=False), model)
    wanted, numbers = [answer[0] for answer in vectors.wanted if answer], range(len(vectors.cases))
    assert vectors.spreads
    values = {
        "job": _JOB,
        "backends": ",".join(shipment.board.backends),
        "cases": len(numbers),
        "outputs": " ".join(f"{number}-{model.outputs[0].index}.bin" for number in numbers),
        "answers": " ".join(str(value) for answer in wanted for value in answer.ravel()),
        "steps": int(calibrate(model, 0, wanted, vectors.spreads[0]).limit),
        "health": application.health,
        "seconds": application.timeout,
        "unit": unit_name(application, prefix, home),
        "text": prefix_unit(application, prefix, system=False),
    }
    script = "".join(f"{name}={shlex.quote(str(value))}\n" for name, value in values.items())
    inputs = {f"in/{n}-{model.inputs[0].index}.bin": vectors.cases[n].tensors[0].tobytes() for n in numbers}
    job = {f"{_JOB}/{name}": data for name, data in ({MODEL_FILE: model.for_device} | inputs).items()}
    return job | {SCRIPT: (script + Path(__file__).with_name("first_start.sh").read_text()).encode()}
