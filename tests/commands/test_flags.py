"""A flag's one declaration gives its help, its check and its default, and its value reaches the work."""

import dataclasses
import re
import subprocess
import sys

import pytest
from invoke import Context

from nnship.build.compile.object_cache import ObjectCache
from nnship.build.remote import Remote
from nnship.commands import flag_sets
from nnship.commands.declarations import Flag, FlagValues, spelling
from nnship.commands.frame import task
from nnship.commands.program import namespace
from nnship.errors import BuildError
from nnship.routes.result import Settings
from nnship.workflows import project
from nnship.workflows.build import BuildOptions

# Nothing here connects to it: each test ends its task before that.
DEVICE = ("--device", "127.0.0.1:1")
BUILDING = {
    "build": (),
    "push": (),
    "check": (),
    "smoke": (),
    "bench": (),
    "tune": (),
    "qualify": (),
    "deploy": DEVICE,
    "flash": ("--wait", *DEVICE),
}


def help_of(name, flag):
    (argument,) = (each for each in namespace[name].get_arguments() if each.name == flag)
    return argument.help


def stated_default(name, flag):
    return re.search(r"Default: (?:.*, or else )?(.*)\.$", help_of(name, flag))[1]


@pytest.fixture
def stop_at(monkeypatch):
    """Makes a function end the task with exit 3. Returns the list that gains its arguments."""

    def patch(function):
        arguments = []

        def stop(*given, **named):
            arguments.extend([*given, *named.values()])
            raise BuildError("stopped by the test", "")

        monkeypatch.setattr(function, stop)
        return arguments

    return patch


@pytest.mark.parametrize("name", namespace.task_names)
def test_every_flag_has_help_and_no_default_is_typed_into_it(name):
    for key, flag in namespace[name].flags.items():
        assert re.fullmatch(r"\S.*\.", help_of(name, key)) and "{}" not in help_of(name, key)
        assert "Default" not in flag.help


def test_help_follows_the_real_default_and_the_tables(monkeypatch):
    monkeypatch.setattr("nnship.workflows.fleet.Fleet.parallel", 77)
    monkeypatch.setattr("nnship.routes.table.ROUTES", ("parser", "nnapi", "toy"))
    monkeypatch.setattr("nnship.models.table.suffixes", lambda: ".toy")
    assert help_of("deploy", "parallel").endswith("Default: 77.")
    assert "or toy" in help_of("smoke", "via")
    assert help_of("smoke", "model").startswith("A .toy file.")


def test_help_is_printed(nnship):
    assert "Default: NNSHIP_ENGINE, or else auto." in " ".join(nnship("smoke", "--help").out.split())


def test_the_defaults_in_the_help_of_bench_are_in_force(in_process, stop_at):
    arguments = stop_at("nnship.workflows.models.run_models")
    in_process("bench", *DEVICE, code=3)
    targets, (spec,), chosen, timing, _ = arguments
    holders = {
        ("engine",): targets.build,
        ("parallel", "lock_wait", "canary", "keep"): targets.fleet,
        ("layout", "seed", "count"): spec,
        ("cpus", "timeout"): Settings((), **chosen),
        ("warmup", "runs"): timing,
    }
    in_force = {name: str(getattr(holder, name)) for names, holder in holders.items() for name in names}
    assert in_force == {name: stated_default("bench", name) for name in in_force}
    assert stated_default("bench", "prefix") == f"~/{targets.entries[0].prefix}"


def test_the_defaults_in_the_help_of_qualify_are_in_force(in_process, stop_at):
    arguments = stop_at("nnship.workflows.qualify.qualify_boards")
    in_process("qualify", "--board", "rpi4", code=3)
    in_force = {name: str(value) for name, value in dataclasses.asdict(arguments[1]).items()}
    assert in_force == {name: stated_default("qualify", name) for name in in_force}


@pytest.mark.parametrize("name", namespace.task_names)
def test_a_task_gets_the_default_that_its_help_states(name, in_process):
    flags = namespace[name].flags
    for key, flag in flags.items():
        if (flag.fallback is not None or isinstance(flag.default, str)) and not flag.otherwise:
            assert FlagValues(flags, {key: stated_default(name, key)})[key] == FlagValues(flags, {})[key]


def test_the_build_flags_are_the_build_options():
    assert list(flag_sets.BUILD) == [field.name for field in dataclasses.fields(BuildOptions)]
    # `shell` starts a toolchain, and builds nothing.
    assert {name for name, each in namespace.tasks.items() if "engine" in each.flags} == {*BUILDING, "shell"}


@pytest.mark.parametrize("name", BUILDING)
@pytest.mark.parametrize("from_environment", [False, True])
def test_each_build_flag_reaches_the_build(name, from_environment, in_process, stop_at, monkeypatch, tmp_path):
    monkeypatch.setattr("nnship.devices.emulator_files.runtime", lambda *arguments: None)  # it would be fetched
    # The reference takes seconds. `models` is last, or a module that is imported here would keep the stand-in.
    for module in ("tune", "convert", "models"):
        monkeypatch.setattr(f"nnship.workflows.{module}.vectors_for", lambda specs, progress: [])
    arguments = stop_at("nnship.build.builder.build_packages")
    (tmp_path / "ssh_config").touch()
    monkeypatch.setenv("NNSHIP_SSH_CONFIG", str(tmp_path / "ssh_config"))
    texts = {"engine": "Podman", "jobs": "3", "sources": str(tmp_path), "remote": "http://127.0.0.1:1/"}
    texts["object_cache"] = "redis://127.0.0.1:1"
    words = []
    for key, text in texts.items():
        monkeypatch.setenv(flag_sets.BUILD[key].variable, text if from_environment else "not looked at")
        words += [] if from_environment else [spelling(key), text]
    in_process(name, "--board", "rpi4", *BUILDING[name], *words, code=3)
    assert arguments[2:7] == ["docker", 3, tmp_path, Remote("http://127.0.0.1:1"), ObjectCache("redis://127.0.0.1:1")]


def test_an_empty_flag_leaves_the_choice_to_its_variable(monkeypatch):
    monkeypatch.setenv("NNSHIP_JOBS", "5")
    assert FlagValues(flag_sets.BUILD, {"jobs": ""})["jobs"] == 5


@pytest.mark.parametrize("flag", ["--glibc", "--with", "--jobs", "--bundle"])
def test_flash_refuses_an_empty_flag(flag, in_process):
    assert in_process("flash", flag, "", code=2)["error"]["message"] == f"{flag} is empty"


def test_a_bad_value_in_the_environment_is_refused_as_the_flag_is(in_process, monkeypatch):
    monkeypatch.setenv("NNSHIP_JOBS", "many")
    assert in_process("smoke", "--board", "rpi4", code=2)["error"]["message"].startswith("--jobs: expected a whole")


@pytest.mark.parametrize(
    ("name", "text"),
    [("count", "1"), ("layout", "nwhc"), ("via", "parsr"), ("cpus", "fast"), ("threads", "65"), ("runs", "0")],
)
def test_a_flag_and_its_setting_refuse_in_the_same_words(name, text, in_process, tmp_path):
    by_flag = in_process("bench", "--board", "rpi4", spelling(name), text, code=2)["error"]["message"]
    (tmp_path / "nnship.yaml").write_text(f"schema: 1\n{name}: {text}\n")
    assert by_flag.removeprefix("--") in in_process("bench", "--board", "rpi4", code=2)["error"]["message"]


def test_every_setting_of_a_model_or_a_run_is_a_flag_of_bench():
    assert project.SHARED_WITH_FLAGS.keys() - namespace["bench"].flags.keys() == {"path"}  # which is --model


def test_a_flag_wins_over_the_project_and_only_a_flag_fixes_a_setting_for_tune(in_process, stop_at, tmp_path):
    (tmp_path / "nnship.yaml").write_text("schema: 1\nthreads: 2\ncpus: all\nwarmup: 9\nruns: 9\nseed: 9\n")
    arguments = stop_at("nnship.workflows.tune.tune_models")
    # These values are the defaults, and count all the same.
    in_process("tune", "--board", "rpi4", "--cpus", "big", "--runs", "30", "--seed", "0", "--fp16", code=3)
    _, (spec,), chosen, fixed, timing, _ = arguments
    assert chosen == {"threads": 2, "cpus": "big", "fp16": True}
    assert fixed == ["cpus", "fp16"]
    assert (timing.warmup, timing.runs, spec.seed) == (9, 30, 0)


def test_a_function_that_names_its_flags_gets_them_as_text():
    seen = []

    @task(flag_sets.TIMING, colour=Flag("Any."))
    def own(call, runs, **others):
        seen.append((runs, others))

    own(Context(), runs="7", colour="red")
    assert seen == [("7", {"warmup": None, "colour": "red"})]


def test_parsing_a_command_line_imports_no_stage():
    code = "import sys; from nnship.commands.program import namespace; namespace.to_contexts(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    packages = {name.split(".")[1] for name in loaded if name.startswith("nnship.")}
    assert packages <= {"commands", "compat", "errors", "paths", "progress", "text"}
    assert "voluptuous" not in loaded
