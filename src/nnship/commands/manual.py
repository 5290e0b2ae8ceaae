"""What --help and the reference tell: the tasks by job, with an example each, and each task's flags in groups."""

import inspect
from collections.abc import Mapping
from typing import NamedTuple

from nnship.commands import device_flags, flag_sets, flash_flags, frame
from nnship.commands.declarations import Flag, spelling
from nnship.commands.frame import FlagTask

EXAMPLES = {
    "Start here": {
        "doctor": "",
        "boards": "",
        "init": "--board rpi4",
    },
    "Build": {
        "build": "--board rpi4",
        "show": "--board rpi5",
        "audit": "--board rpi4 --path dist/nnship-rpi4.tar.gz",
        "shell": "--board rpi4 --command 'aarch64-linux-gnu-g++ --version'",
        "clean": "--dry",
    },
    "Run a model": {
        "check": "--board rpi4 --model my.tflite",
        "smoke": "--board rpi4 --model my.tflite --input cat.jpg",
        "bench": "--board rpi4 --model my.tflite --report bench.html",
        "tune": "--device pi@raspberrypi --model my.tflite",
        "compare": "--base old.json --new new.json",
        "convert": "--model my.onnx --out my.tflite",
        "qualify": "--board rpi4 --soak 30s",
    },
    "Work with boards": {
        "probe": "--device pi@raspberrypi",
        "deploy": "--device pi@raspberrypi",
        "status": "--device pi@raspberrypi",
        "rollback": "--device pi@raspberrypi",
        "run": "--device pi@raspberrypi -- nnship-runner info",
        "logs": "--device pi@raspberrypi --since 1h --follow",
        "copy": "--device pi@raspberrypi --put cat.jpg --to pictures",
        "flash": "--board rpi4 --image os.img.xz --to /dev/sdb --hostname gate --wait",
        "virtual": "",
    },
    "Run a pipeline": {
        "matrix": "--board rpi4 --board rpi5 --json",
        "push": "--board rpi4 --remote https://conan.example.com",
        "gather": "--board rpi4 --out downloads",
    },
    "Work on nnship": {
        "test": "--quick",
        "evidence": "--only rpi4",
    },
}
OWN = "This task"
# A flag belongs to the first group that declares it, and otherwise to its task alone.
_GROUPS: dict[str, tuple[Mapping[str, Flag], ...]] = {
    "The image": (flash_flags.IMAGE,),
    "The card": (flash_flags.TARGET,),
    "The model": (flag_sets.MODEL,),
    "The board": (flag_sets.PROFILE, flash_flags.BOARD),
    "What is shipped": (flag_sets.APPLICATION, flag_sets.BUNDLE),
    "The first boot": (flash_flags.FIRST_BOOT,),
    "The device": (device_flags.REACH, device_flags.DEVICE),
    "Waiting for the board": (flash_flags.WAITING,),
    "Inputs and judging": (flag_sets.JUDGING,),
    "How the model runs": (flag_sets.RUNNING,),
    "Timing": (flag_sets.TIMING,),
    "Building": (flag_sets.BUILD, flag_sets.VARIANT),
    "Output": (flag_sets.REPORT, frame.OUTPUT),
}
_PLACEHOLDERS = {
    "FILE": "model input expected labels truth report bundle inventory ssh_config ssh_key base new image bmap "
    "require_signature sign external_delegate",
    "FOLDER": "sources outputs mended prefix cases",
    "PATH": "path out annotations put get",
    "NAME": "board os with_ engine via layout answer answer_output allow_fallback build_type hostname user wifi save "
    "provided operator gemm first_boot format",
    "ADDRESS": "device remote object_cache",
    "SIZES": "shape",
    "WHEN": "convert since",
    "VERSION": "glibc libstdcxx package_version",
    "N": "jobs threads seed count warmup runs parallel canary keep cards first_number executions one_in lines",
    "NUMBER": "tolerance min_score nms_iou mean scale",
    "SECONDS": "timeout connect_timeout lock_wait wait_timeout sustain",
    "LIST": "backends cpus point",
}


class FlagRow(NamedTuple):
    usage: str  # as it is typed, such as --model FILE
    text: str


def tasks_by_job(tasks: Mapping[str, object]) -> dict[str, list[str]]:
    listed = {job: list(names) for job, names in EXAMPLES.items()}
    others = sorted(tasks.keys() - {name for names in listed.values() for name in names})
    return listed | ({"Other tasks": others} if others else {})


def summary(task: object) -> str:
    return (inspect.getdoc(task) or "").partition("\n")[0]


def example(name: str) -> str:
    """A command line, without the program's name."""
    return f"{name} {next((job[name] for job in EXAMPLES.values() if name in job), '')}".rstrip()


def flag_groups(task: FlagTask) -> dict[str, list[FlagRow]]:
    groups: dict[str, list[FlagRow]] = {title: [] for title in (OWN, *_GROUPS)}
    for name, flag in task.flags.items():
        # Two tasks may mean different things by one name, so the words must match too.
        holders = (
            title
            for title, tables in _GROUPS.items()
            if any(name in each and each[name].help == flag.help for each in tables)
        )
        groups[next(holders, OWN)].append(FlagRow(_usage(name, flag), flag.describe()))
    groups["Output"].append(FlagRow("--dry", "Tell what would be done, and change nothing."))
    return {title: rows for title, rows in groups.items() if rows}


def _usage(name: str, flag: Flag) -> str:
    if isinstance(flag.default, bool):
        return spelling(name).replace("--", "--[no-]", 1) if flag.default else spelling(name)
    return f"{spelling(name)} {next((kind for kind, names in _PLACEHOLDERS.items() if name in names.split()), 'VALUE')}"
