"""The task convert."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from nnship.commands import lazy
from nnship.commands.checks import DAY, integer, writable_folder
from nnship.commands.declarations import Flag
from nnship.commands.flag_sets import JUDGING, MODEL
from nnship.commands.frame import Call, task
from nnship.errors import InputError
from nnship.paths import expanded

if TYPE_CHECKING:
    from nnship.results.tasks import ConvertJson

_FOR_A_DEVICE = ("expected", "operator_check", "allow_fallback")


def _out(name: str) -> Path:
    path = expanded(name)
    if path.suffix.lower() != ".tflite" or path.is_dir():
        raise InputError(f"--out: {name} is not the name of a .tflite file", "give one such as model.tflite")
    writable_folder("out", str(path.parent))
    return path


@task(
    MODEL,
    {name: flag for name, flag in JUDGING.items() if name not in _FOR_A_DEVICE},
    model=Flag("An .onnx file, or a float .tflite file to quantize.", (), check=MODEL["model"].check),
    out=Flag("The .tflite file to write.", check=_out),
    quantize=Flag(
        "int8, which calibrates on --input, or float16.",
        check=lambda text: lazy.schema.one_of(("int8", "float16"), "type", {"fp16": "float16"})(text),
    ),
    keep_layout=Flag("Leave a picture's input in NCHW, at the cost of a transpose.", False),
    timeout=Flag("Seconds allowed for each tool.", check=integer(1, DAY), fallback=lambda: lazy.judging.SECONDS),
)
def convert(call: Call[ConvertJson]) -> None:
    """Convert an ONNX model to TF Lite, perhaps quantized, and judge it against the original. Needs no board."""
    from nnship.commands import convert_views
    from nnship.commands.model_flags import model_specs
    from nnship.workflows.convert import ConvertOptions, convert_model
    from nnship.workflows.project import load_project

    flags = call.flags
    if len(flags["model"]) != 1 or not flags["out"]:
        raise InputError("convert takes one model, and a file to write", "give --model M.onnx --out M.tflite")
    (spec,) = model_specs(flags, load_project())
    if call.dry:
        return call.would(f"convert {spec.path} to {flags['out']}")
    options = ConvertOptions(flags["quantize"], flags["keep_layout"], flags["timeout"])
    call.result["result"] = result = convert_model(spec, flags["out"], options, call.progress)
    call.show(convert_views.draw_conversion, result)
