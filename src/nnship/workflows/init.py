"""init: a commented nnship.yaml, from the models in a folder and the device at hand."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nnship.errors import InputError
from nnship.evaluation.own_cases import read_own
from nnship.evaluation.pictures import SUFFIXES as PICTURES
from nnship.evaluation.spec import ModelSpec
from nnship.models.formats import load_model
from nnship.models.model import Model
from nnship.models.table import FORMAT_SPECS
from nnship.progress import Progress
from nnship.results.host import LeftOutModel
from nnship.text import printable
from nnship.workflows.project import NAMES

MOST_MODELS = 50
_MOST_FOLDERS = 20_000
_MOST_TENSORS = 4  # described for each side of a model
# What tools make or fetch. A model in there is a copy, or someone else's.
_SKIPPED = ("build", "dist", "node_modules", "site-packages", "__pycache__")


@dataclass
class Draft:
    """The text of a new nnship.yaml, and what became of each model."""

    lines: list[str] = field(default_factory=list)
    models: list[str] = field(default_factory=list)
    left_out: list[LeftOutModel] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(f"{printable(line)}\n" for line in self.lines)


def new_project_file(folder: Path) -> Path:
    if existing := next((name for name in NAMES if os.path.lexists(folder / name)), None):
        raise InputError(f"{existing} is already here", "edit it, or move it away and run this again")
    return folder / NAMES[0]


def find_models(folder: Path) -> list[Path]:
    """The model files at and below a folder, relative to it."""
    suffixes, found = tuple(spec.suffix for spec in FORMAT_SPECS.values()), list[Path]()
    for count, (parent, folders, names) in enumerate(os.walk(folder)):
        folders[:] = sorted(name for name in folders if name not in _SKIPPED and not name.startswith("."))
        wanted = (name for name in sorted(names) if name.lower().endswith(suffixes) and not name.startswith("."))
        found += [Path(parent, name).relative_to(folder) for name in wanted]
        if len(found) > MOST_MODELS or count > _MOST_FOLDERS:
            raise InputError(
                f"{folder} holds over {MOST_MODELS} models or {_MOST_FOLDERS:,} folders",
                "run this in the project's own folder, or name each model with --model",
            )
    return found


def draft_project(
    models: Sequence[Path], boards: Sequence[str], devices: Sequence[str], remarks: Sequence[str], progress: Progress
) -> Draft:
    """Drafts the file. It works as it is written, so what would need the user's word is left as a comment."""
    draft = Draft()
    draft.lines += [
        "# With this file, `build`, `smoke`, `bench` and `deploy` need no flags.",
        "# Paths count from its folder, and a flag wins over a setting.",
        "# nnship's docs/reference-settings.md lists every setting.",
        "schema: 1",
        "",
        "# The boards to build for. `boards` lists the names.",
        *(f"# {remark}" for remark in remarks),
        f"boards: {_listing(boards)}" if boards else "# boards: [rpi4]",
        "",
        "# Where models run and releases go. With no device, models run on the emulator.",
        f"devices: {_listing(devices)}" if devices else "# devices: [pi@raspberrypi]",
        "",
        "# The models to judge and time. With none, the built-in model runs.",
    ]
    entries: list[str] = []
    with progress.step("Reading the models"):
        for path in models:
            entries += _entry(path, draft)
    draft.lines += ["models:" if draft.models else "# models:", *(entries or ["  # - path: my.tflite"])]
    draft.lines += [
        "",
        "# The route by which they run. `bench --via auto` finds the best one.",
        "# via: parser",
        "",
        "# Your own program, to ship in the same release. See docs/application.md.",
        "# application:",
        "#   cmake: .",
        "#   health: my-program --self-test",
    ]
    return draft


def _entry(path: Path, draft: Draft) -> Iterator[str]:
    try:
        if printable(str(path)) != str(path) or "\\" in str(path):
            raise InputError("its name holds a backslash, a control character or bytes that are no text", "rename it")
        model = load_model(path)
    except InputError as error:
        draft.left_out.append({"path": str(path), "reason": f"{error.message}; {error.hint}"})
        yield f"  # Left out: {error.message}; {error.hint}"
        yield f"  # - path: {_path(path)}"
        if "--shape" in error.hint:
            yield "  #   shape: 1x224x224x3"
        return
    draft.models.append(str(path))
    yield f"  - path: {_path(path)}"
    for verb, tensors in (("takes", model.inputs), ("gives", model.outputs)):
        yield from (f"    # It {verb} '{each.name}', {each}." for each in tensors[:_MOST_TENSORS])
    beside = sorted(each for each in path.parent.iterdir() if printable(each.name) == each.name)
    # Only a classifier's count of classes can tell whether a file of labels fits.
    is_classifier = len(model.outputs) == 1 and len(model.outputs[0].shape) <= 2
    named = (each for each in beside if "label" in each.name.lower())
    labels = [each for each in named if (is_classifier or each.name.startswith(path.stem)) and _fits(each, path, model)]
    # A file that merely has as many names may be another model's.
    ours = [each for each in labels if each.name.startswith(path.stem) or each.stem.lower() == "labels"]
    yield f"    labels: {_path(ours[0])}" if ours else f"    # labels: {_path(next(iter(labels), Path('labels.txt')))}"
    takes_pictures = len(model.inputs) == 1 and len(shape := model.inputs[0].shape) == 4 and 3 in shape[1::2]
    picture = next((each for each in beside if each.suffix.lower() in PICTURES), Path("pictures"))
    yield f"    # input: {_path(picture) if takes_pictures else 'inputs'}  # a file or a folder of your own"
    if takes_pictures and model.inputs[0].is_float:
        yield "    # mean: 127.5  # a pixel becomes (pixel - mean) * scale, as in training"
        yield "    # scale: 0.00784"


def _fits(labels: Path, path: Path, model: Model) -> bool:
    try:
        return bool(read_own(ModelSpec(path=path, labels=labels), model).labels)
    except InputError:
        return False


def _path(path: Path) -> str:
    return _scalar(f"./{path}" if str(path).startswith(("~", " ")) else str(path))


def _listing(texts: Sequence[str]) -> str:
    return f"[{', '.join(map(_scalar, texts))}]"


def _scalar(text: str) -> str:
    is_plain = re.fullmatch(r"[\w./][\w./@-]*", text, re.ASCII) and text.lower() != "null"
    return text if is_plain else json.dumps(text, ensure_ascii=False)
