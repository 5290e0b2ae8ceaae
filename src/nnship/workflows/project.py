"""nnship.yaml: a team's boards, models, application and settings. Flags win over it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from voluptuous import Invalid

from nnship.answers.settings import ANSWER_ALIASES, ANSWERS, POINT_VALUES
from nnship.boards.profile import FIELDS as PROFILE_FIELDS
from nnship.boards.profile import backend_name
from nnship.boards.systems import SYSTEMS
from nnship.build.application import settings
from nnship.build.application.settings import Application
from nnship.config import catalog, document, schema
from nnship.routes.result import GEMM_FAMILIES
from nnship.routes.table import AUTO, ROUTES

NAMES = ("nnship.yaml", "nnship.yml")
_HINT = "correct the project file; docs/models.md and docs/application.md list every setting"


def _backends(value: Any) -> tuple[str, ...]:
    if not (names := schema.listing(backend_name, split=True)(value)):
        raise Invalid("name at least one backend")
    return tuple(dict.fromkeys(names))


def _cpus(value: Any) -> str:
    text = ",".join(map(str, value)) if isinstance(value, list) else schema.text(value)
    cores = r"\d{1,4}(-\d{1,4})?"
    return str(
        schema.matching(rf"big|all|{cores}(,{cores})*", "big, all, or cores such as 0,4-7")(
            text.lower().replace(" ", "")
        )
    )


def _point(value: Any) -> tuple[str, ...]:
    names = schema.listing(schema.one_of(POINT_VALUES, "value"), split=True)(value)
    if names.count("x") != 1 or names.count("y") != 1 or names.count("score") + names.count("logit") > 1:
        raise Invalid("name x and y once each, and at most one score or logit")
    return tuple(names)


def _output_limits(value: Any) -> tuple[tuple[str, float], ...]:
    """Lines of `NAME: LIMIT`, or as in a flag, NAME=LIMIT."""
    if not isinstance(value, dict):
        pairs = [entry.rpartition("=") for entry in schema.listing(schema.text)(value)]
        if not all(name for name, _, _ in pairs):
            raise Invalid("give an output and its limit, such as scores=0.01")
        value = {name: limit for name, _, limit in pairs}
    return tuple(schema.mapping(schema.text, schema.number(0))(value).items())


def _delegate_options(value: Any) -> tuple[str, ...]:
    """Lines of `KEY: VALUE`, or as in a flag, KEY=VALUE."""
    if isinstance(value, dict):
        value = [f"{key}={text}" for key, text in schema.mapping(schema.text, schema.prose)(value).items()]
    return tuple(schema.listing(schema.matching(r"[^=\0]+=[^\0]*", "KEY=VALUE"))(value))


_system = schema.one_of(SYSTEMS, "system")
_texts = schema.listing(schema.text)
_files = schema.listing(lambda value: schema.text(value).replace("\\", "/"))
_numbers = schema.listing(schema.number(), split=True)
_via = schema.listing(schema.one_of((*ROUTES, AUTO), "route"), split=True)

JUDGING: dict[str, schema.Validator] = {
    "tolerance": schema.number(0),
    "operator_check": schema.boolean,
    "allow_fallback": _texts,
    "mean": _numbers,
    "scale": _numbers,
    "layout": schema.one_of(("auto", "nhwc", "nchw"), "layout"),
    "seed": schema.integer(0, 2**32 - 1),
    "count": schema.integer(2, 10_000),
    "convert": schema.one_of(("auto", "always", "never"), "choice"),
}
MODEL: dict[str, schema.Validator] = {
    "path": settings.path,
    "input": _files,
    "expected": _files,
    "labels": settings.path,
    "truth": settings.path,
    "shape": _texts,
    "output_tolerance": _output_limits,
    "answer": schema.one_of(ANSWERS, "answer", ANSWER_ALIASES),
    "answer_output": schema.text,
    "point": _point,
    "min_score": schema.number(0, 1),
    "nms_iou": schema.number(0, 1),
    "annotations": settings.path,
    "via": _via,
    **JUDGING,
}
SETTINGS: dict[str, schema.Validator] = {
    "via": _via,
    "backends": _backends,
    "threads": schema.integer(1, 64),
    "cpus": _cpus,
    "fp16": schema.boolean,
    "fast_math": schema.boolean,
    "gemm": schema.one_of(GEMM_FAMILIES, "family of kernels"),
    "timeout": schema.integer(1, 86_400),
    "external_delegate": schema.text,
    "external_option": _delegate_options,
}
TIMING: dict[str, schema.Validator] = {"warmup": schema.integer(0, 100_000), "runs": schema.integer(1, 1_000_000)}
# The flags of the same names have these checks too.
SHARED_WITH_FLAGS = MODEL | SETTINGS | TIMING | {"os": _system}
_model = schema.record(MODEL, required=["path"])
_FIELDS: dict[str, schema.Validator] = {
    "schema": schema.format_version(1),
    "boards": _texts,
    "devices": _texts,
    "os": _system,
    "components": PROFILE_FIELDS["components"],
    "application": settings.RECORD,
    "judge_models": schema.boolean,
    "models": schema.listing(lambda value: _model(value if isinstance(value, dict) else {"path": value})),
    **JUDGING,
    **SETTINGS,
    **TIMING,
}


@dataclass(frozen=True)
class Project:
    """The checked settings of a nnship.yaml, and the folder that its paths are relative to."""

    folder: Path = Path()
    values: dict[str, Any] = field(default_factory=dict)

    @property
    def boards(self) -> list[str]:
        return [
            str(self.folder / name) if catalog.looks_like_a_path(name) else name
            for name in self.values.get("boards", ())
        ]

    @property
    def components(self) -> tuple[str, ...]:
        """Those that every board of the project gets, besides its profile's."""
        application = self.application
        return (*self.values.get("components", ()), *(application.components if application else ()))

    @property
    def models(self) -> list[dict[str, Any]]:
        def anchored(entry: dict[str, Any]) -> dict[str, Any]:
            return {name: self.folder / value if isinstance(value, Path) else value for name, value in entry.items()}

        return [anchored(entry) | {"folder": self.folder} for entry in self.values.get("models", ())]

    @property
    def application(self) -> Application | None:
        """The user's application. Unless it lists its own models, it ships the project's, with their labels."""
        if "application" not in self.values:
            return None
        models = [entry[key] for entry in self.values.get("models", ()) for key in ("path", "labels") if key in entry]
        defaults = {"name": settings.name_after(self.folder), "models": tuple(models)}
        specs = tuple(self.pick(JUDGING) | entry for entry in self.models)
        return Application(self.folder, **defaults | self.values["application"], model_settings=specs)

    @property
    def settings(self) -> dict[str, Any]:
        """The fields of SETTINGS. A delegate's library is beside nnship.yaml if it is there, and else on the board."""
        found = self.pick(SETTINGS)
        if (library := self.folder / found.get("external_delegate", "")).is_file():
            found["external_delegate"] = str(library)
        return found

    def pick(self, table: dict[str, schema.Validator]) -> dict[str, Any]:
        return {name: value for name, value in self.values.items() if name in table}


def load_project(start: Path | None = None) -> Project:
    """The nearest nnship.yaml at or above the working directory, looking no further than a repository's root."""
    start = start or Path.cwd()
    for folder in (start, *start.parents):
        if path := next((folder / name for name in NAMES if (folder / name).exists()), None):
            file = document.read(path)
            values = schema.validate(file, _FIELDS, required=["schema"])
            document.refuse_problems([file], _HINT)
            return Project(folder, values)
        if (folder / ".git").exists():
            break
    return Project()
