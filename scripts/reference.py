"""Writes the manual's reference pages from the code: `.venv/bin/python scripts/reference.py`."""

import inspect
import re
import types
import typing
from collections.abc import Iterable, Iterator
from pathlib import Path

from nnship import errors, paths
from nnship.boards import profile
from nnship.build import remote
from nnship.build.application import settings as application
from nnship.commands import manual
from nnship.commands.declarations import spelling
from nnship.commands.program import namespace
from nnship.devices import inventory
from nnship.plan import toolchains
from nnship.results.tasks import TASK_JSON, TaskJson
from nnship.workflows import project

DOCS = paths.DATA / "docs"
NOTICE = "<!-- scripts/reference.py writes this page from the code. Do not edit it. -->"

# Settings of nnship.yaml that no flag of `bench` describes.
PROJECT_SETTINGS = {
    "schema": "The file's format, which is 1. It is required.",
    "boards": "The boards to build for, as `--board` names them.",
    "devices": "Where models run and releases go, as `--device` names them.",
    "components": "[Components](building.md#components) to add to each board's profile, as `--with` does.",
    "application": "[Your own program](application.md), which ships in the same release.",
    "judge_models": "Whether `deploy` judges the models on the board before the switch. Default: true.",
    "models": "A list of models. Each entry is a path, or holds the settings of a model.",
    "path": "The model's file. It is required.",
}
# Variables that no flag stands for.
VARIABLES = {
    "NNSHIP_ADB": "The adb program. Default: the one on PATH, or else Debian's, which nnship fetches.",
    "NNSHIP_BASE_IMAGE": "A Debian image from your own registry, or `bootstrap` to ask no registry.",
    "NNSHIP_BUNDLE": "nnship sets this in `shell`, to the folder of the unpacked bundle.",
    "NNSHIP_CACHE": "The cache's folder. Default: `~/.cache/nnship`.",
    "NNSHIP_CONDA_CHANNEL": "The address of a mirror of conda-forge.",
    "NNSHIP_DATA": "nnship sets this on the board, to [the folder that outlives releases](services.md).",
    "NNSHIP_DEBIAN_ARCHIVE": "An archive of old Debian releases and sources. Default: the one in debootstrap's data.",
    "NNSHIP_DEBIAN_MIRROR": "The Debian mirror. Default: the one in apt's configuration, Debian's image or python-apt.",
    "NNSHIP_KNOWN_HOSTS": "The file of accepted host keys. Default: `~/.config/nnship/known_hosts`.",
    "NNSHIP_PYTHON": "The Python with which `./invoke` makes `.venv`.",
    "NNSHIP_RELEASE": "A release's `env.sh` sets this on the board, to the release's folder.",
    "NNSHIP_SSH_CLIENT": "`paramiko` or `openssh`, to use only that [SSH client](connecting.md).",
    "NNSHIP_SSH_JUMP_PASSWORD": "The password of the jump hosts.",
    "NNSHIP_SSH_PASSPHRASE": "The passphrase of your key files.",
    "NNSHIP_SSH_PASSWORD": "The board's password.",
    "NNSHIP_TRACEBACK": "Set it to 1 to get a traceback with every error.",
    "NNSHIP_VIRTUAL_BOARD": "The folder of [the virtual board](virtual-board.md). Default: in the cache.",
    "NNSHIP_WIFI_PASSWORD": "The password of the network that `flash --wifi` names.",
    remote.USER: "The account on the Conan remote.",
    remote.PASSWORD: "The password of the account on the Conan remote.",
}
INTERNAL_VARIABLES = {"NNSHIP_EVENT", "NNSHIP_GATHER_INTO", "NNSHIP_WRITE_EVIDENCE"}  # only for nnship itself


def table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    names = list(headings)
    cells = [names, *([cell.replace("|", "\\|") for cell in row] for row in rows)]
    head, *body = (f"| {' | '.join(row)} |" for row in cells)
    return "\n".join([head, f"|{'---|' * len(names)}", *body])


def anchor(title: str) -> str:
    return re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")


def code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def flag_table(rows: Iterable[manual.FlagRow]) -> str:
    return table(("Flag", "Meaning"), ((f"`{row.usage}`", row.text) for row in rows))


def tasks_page() -> Iterator[str]:
    yield "# Reference: tasks and flags"
    yield (
        "`./invoke TASK --help` prints the same facts. See also the [settings and variables](reference-settings.md), "
        "and [the JSON](reference-json.md)."
    )
    jobs = manual.tasks_by_job(namespace.tasks)
    yield table(("Job", "Tasks"), ((job, ", ".join(f"[{it}](#{it})" for it in names)) for job, names in jobs.items()))
    groups = {name: manual.flag_groups(namespace[name]) for names in jobs.values() for name in names}
    shared: dict[str, dict[manual.FlagRow, None]] = {}
    for title, rows in (pair for of_task in groups.values() for pair in of_task.items() if pair[0] != manual.OWN):
        shared.setdefault(title, {}).update(dict.fromkeys(rows))
    yield "## Tasks"
    for name, of_task in groups.items():
        yield f"### {name}\n\n{manual.summary(namespace[name])}\n\n    ./invoke {manual.example(name)}"
        if manual.OWN in of_task:
            yield flag_table(of_task[manual.OWN])
        yield "\n".join(
            f"- [{title}](#{anchor(title)}): {code(row.usage.split()[0] for row in rows)}"
            for title, rows in of_task.items()
            if title != manual.OWN
        )
    yield "## Groups of flags"
    for title, rows in shared.items():
        yield f"### {title}\n\n{flag_table(rows)}"
    yield "## Exit codes"
    kinds = (errors.InputError, errors.BuildError, errors.DeviceError, errors.CheckError)
    yield table(
        ("Exit", "Meaning"),
        [
            ("0", "The task is done."),
            ("1", "The command line has an unknown task or flag, or nnship itself has a fault."),
            *((str(kind.exit_code), inspect.getdoc(kind) or "") for kind in kinds),
            (str(errors.INTERRUPTED), "The task was interrupted, and has cleaned up."),
        ],
    )
    yield "`run` and `shell` exit with the code of the command that they ran."


def fields_of(record: object) -> list[str]:
    """The names that a validator from `schema.record` takes."""
    return list(inspect.getclosurevars(record).nonlocals["fields"])


def settings_page() -> Iterator[str]:
    flags = {name: flag for task in ("deploy", "bench") for name, flag in namespace[task].flags.items()}

    def row(name: str) -> tuple[str, str, str]:
        places = [where for where, names in (("top", project._FIELDS), ("model", project.MODEL)) if name in names]
        described = flags[name].describe().replace(" Repeats.", " It may be a list.") if name in flags else ""
        return f"`{name}`", ", ".join(places), PROJECT_SETTINGS.get(name, described)

    yield "# Reference: settings and variables"
    yield "## nnship.yaml"
    yield (
        "A setting stands at the top of [the project file](models.md#the-project-file), or in one model's entry. One "
        "that may stand in both places holds for every model when it is at the top. The flag of the same name, with "
        "`-` for `_`, wins over it. A switch takes `true` or `false`."
    )
    yield table(("Setting", "Place", "Meaning"), map(row, project._FIELDS | project.MODEL))
    yield "## Other files"
    yield table(
        ("File", "Settings"),
        [
            ("[`application` in nnship.yaml](application.md)", code(fields_of(application.RECORD))),
            ("[a board's profile](profiles.md#settings)", code(profile.FIELDS)),
            ("[a toolchain](toolchains.md)", code(toolchains._FIELDS)),
            ("[the inventory](fleets.md)", code(inventory._FIELDS)),
            ("[a device in the inventory](fleets.md)", code(fields_of(inventory._device))),
        ],
    )
    yield "## Environment variables"
    yield table(("Variable", "Meaning"), ((f"`{name}`", text) for name, text in sorted(variables().items())))
    yield "[The NNAPI runtime](nnapi.md) reads variables of its own on the board."


def variables() -> dict[str, str]:
    """Every variable that the source names."""
    found = {}
    for path in sorted(paths.PACKAGE.rglob("*.py"), reverse=True):
        for name in set(re.findall(r"\bNNSHIP_[A-Z_]+[A-Z]\b", path.read_text())) - INTERNAL_VARIABLES:
            found[name] = f"See `{path.relative_to(paths.DATA)}`."
    for task in namespace.tasks.values():
        found |= {
            flag.variable: f"Stands for `{spelling(name)}`." for name, flag in task.flags.items() if flag.variable
        }
    return found | VARIABLES


def json_page() -> Iterator[str]:
    waiting: list[type] = []

    def title(kind: type) -> str:
        return f"{kind.__module__.rpartition('.')[2]}.{kind.__name__}"

    def described(kind: object) -> str:
        origin, parts = typing.get_origin(kind), typing.get_args(kind)
        if typing.is_typeddict(kind):
            if kind not in waiting:
                waiting.append(kind)
            return f"[{kind.__name__}](#{anchor(title(kind))})"
        if origin is typing.Literal:
            return " or ".join(f'`"{part}"`' for part in parts)
        if origin in (typing.Union, types.UnionType):
            return " or ".join(sorted(map(described, parts), key=lambda text: text == "null"))
        if origin and issubclass(origin, typing.Mapping):
            return f"map of {described(parts[1])}"
        if origin:
            inner = " or ".join(dict.fromkeys(described(part) for part in parts if part is not Ellipsis))
            return f"list of ({inner})" if " or " in inner else f"list of {inner}"
        plain = {bool: "boolean", int: "integer", float: "number", type(None): "null", str: "text", Path: "path"}
        return plain.get(kind, "text" if isinstance(kind, type) and issubclass(kind, str) else "any")

    def fields(kind: type, skipped: Iterable[str] = ()) -> str:
        body = re.search(rf"^class {kind.__name__}\(.*\n(( .*)?\n)+", inspect.getsource(inspect.getmodule(kind)), re.M)
        remarks = dict(re.findall(r"^ +(\w+): .*?  # (.*)$", body[0], re.M)) if body else {}
        hints = {name: hint for name, hint in typing.get_type_hints(kind).items() if name not in skipped}
        optional = kind.__optional_keys__ if kind.__required_keys__ else ()
        rows = [
            (f"`{name}`{'?' * (name in optional)}", described(it), remarks.get(name, "")) for name, it in hints.items()
        ]
        return table(("Field", "Type", "Note"), rows) if rows else "It has only the fields that every task has."

    yield "# Reference: JSON"
    yield (
        "With `--json`, standard output holds exactly one object, and progress goes to standard error. A task that "
        "fails prints what it has so far, so only `schema` and `ok` are always there. Later releases may add fields. "
        "NaN and infinity are `null`. [Reports](reports.md#json) explains the results of models."
    )
    yield f"## Every task\n\n{fields(TaskJson)}"
    for name, kind in sorted(TASK_JSON.items()):
        yield f"## {name}\n\n{fields(kind, TaskJson.__optional_keys__)}"
    yield "## Types\n\nThese are in the Python package `nnship.results`. A field marked `?` may be absent."
    sections = {}
    for kind in waiting:  # which grows meanwhile
        lines = (f"### {title(kind)}", " ".join((vars(kind).get("__doc__") or "").split()), fields(kind))
        sections[title(kind)] = "\n\n".join(filter(None, lines))
    yield from (sections[name] for name in sorted(sections))


def pages() -> dict[Path, str]:
    writers = {"reference.md": tasks_page, "reference-settings.md": settings_page, "reference-json.md": json_page}
    texts = {name: list(write()) for name, write in writers.items()}
    return {DOCS / name: "\n\n".join([title, NOTICE, *rest]) + "\n" for name, (title, *rest) in texts.items()}


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8")
