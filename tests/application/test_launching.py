"""The texts that start a service, and the small rules around logs, sizes and Debian's links."""

import configparser
import subprocess
from datetime import datetime

import pytest
from support.wheels import write_python_project

from nnship.bundle.application import ShippedApplication
from nnship.bundle.launch import SERVICE_SCRIPT, service_script
from nnship.debian.control import Control
from nnship.devices.releases.journal import parse_since
from nnship.devices.releases.service import prefix_unit, unit_name
from nnship.errors import InputError
from nnship.workflows.application import checked_inputs
from nnship.workflows.project import load_project
from nnship.workflows.python_payload import python_path
from nnship.workflows.release_size import library_parts


def shipped(service="run", **more):
    return ShippedApplication("hello", "true", "", 5, (), service, **more)


def test_the_unit_follows_current_and_keeps_a_prefix_as_text():
    unit = configparser.ConfigParser(interpolation=None)
    unit.read_string(text := prefix_unit(shipped("rm -rf $HOME"), '/home/pi/50% "a" $b\\', system=False))
    assert unit["Service"]["ExecStart"] == r'/bin/sh "/home/pi/50%% \"a\" $$b\\/current/.nnship/service.sh"'
    assert (unit["Service"]["Restart"], unit["Unit"]["StartLimitIntervalSec"]) == ("always", "0")
    assert unit["Install"]["WantedBy"] == "default.target" and "rm -rf" not in text and "\\\n" not in text
    assert "WantedBy=multi-user.target" in prefix_unit(shipped(), "/opt/x", system=True)


def test_each_prefix_has_a_unit_of_its_own():
    names = [unit_name(shipped(), prefix, "/home/pi") for prefix in ("/home/pi/nnship", "/home/pi/a", "/home/pi/b")]
    assert names[0] == "nnship-hello.service" and len(set(names)) == 3


@pytest.mark.parametrize(
    ("command", "is_main_process"),
    [
        ('report "$NNSHIP_DATA"', True),
        ('exec report "$NNSHIP_DATA"', True),
        ('A=1 true\nreport "$NNSHIP_DATA"; true', False),
    ],
)
def test_the_service_runs_in_the_release_that_current_names(tmp_path, command, is_main_process):
    release = tmp_path / "it's" / "releases/1-a"
    for name in (".nnship", "bin"):
        (release / name).mkdir(parents=True)
    (release / "bin/report").write_text('#!/bin/sh\nprintf "%s\\n" $$ "$PWD" "$1" "$PYTHONPATH"\n')
    (release / "bin/report").chmod(0o755)
    script = service_script(shipped(command, python_path=("my app", "lib/x")), '"${NNSHIP_RELEASE%/*/*}/data"')
    (release / SERVICE_SCRIPT).write_text(script)
    (current := tmp_path / "it's/current").symlink_to("releases/1-a")
    with subprocess.Popen(["sh", current / SERVICE_SCRIPT], stdout=subprocess.PIPE, text=True, env={}) as process:
        pid, folder, data, path = process.stdout.read().splitlines()
    assert (int(pid) == process.pid, folder, data) == (is_main_process, str(release), str(tmp_path / "it's/data"))
    assert path == f"{release}/my app:{release}/lib/x" and (tmp_path / "it's/data").is_dir()


def test_a_name_from_a_manifest_cannot_be_a_path():
    with pytest.raises(InputError, match="damaged"):
        ShippedApplication.within({"application": shipped().to_json() | {"name": "../../x"}})


@pytest.mark.parametrize(
    ("text", "since"),
    [
        *[(text, "-3600s") for text in ("1h", "60m", "1 hour ago", "-1H", "0.5h 30min")],
        ("2 days", "-172800s"),
        ("Boot", "boot"),
        ("2026-05-01T14:00+00:00", "@1777644000"),
        ("2026-05-01 14:00", f"@{int(datetime(2026, 5, 1, 14).timestamp())}"),
    ],
)
def test_since(text, since):
    assert parse_since(text) == since


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("logs --since 5", "neither a duration nor a time"),
        ("logs --since 1month", "neither a duration nor a time"),
        ("logs --follow", "never ends"),
        ("copy", "goes one way"),
        ("copy --put a --get b", "goes one way"),
        ("copy --put absent", "there is no file absent"),
        ("copy --get ../releases", "not inside the data folder"),
        ("copy --put . --to /etc", "not inside the data folder"),
    ],
)
def test_bad_flags_are_refused_before_any_connection(nnship, words, cause):
    assert cause in nnship(*words.split(), "--dry", "--json", "--device", "virtual", code=2).json["error"]["message"]


def test_only_code_is_shipped_from_a_whole_project(tmp_path):
    write_python_project(tmp_path, python=".", models=["models/m.tflite"])
    junk = (
        ".env",
        ".git/HEAD",
        "venv/pyvenv.cfg",
        "venv/x.py",
        "dist/a",
        "nnship-devices.yaml",
        "app/__pycache__/m.pyc",
    )
    for name in (*junk, "models/m.tflite", "app/dist/page.js"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    application = load_project(tmp_path).application
    assert sorted(checked_inputs(application)) == ["app/dist/page.js", "app/main.py", "models/m.tflite"]
    assert not application.is_compiled
    (tmp_path / "CMakeLists.txt").touch()
    assert application.is_compiled


def test_a_package_is_imported_by_its_name_and_a_plain_folder_by_its_modules(tmp_path):
    project = load_project(write_python_project(tmp_path, runtime="LiteRT"))
    assert python_path(project.application)[0] == "app" and project.components == ("delegate", "litert")
    (tmp_path / "app/__init__.py").touch()
    assert python_path(project.application)[0] == "."


def test_a_32_bit_board_is_told_which_runtime_to_choose(nnship, tmp_path, empty_cache):
    write_python_project(tmp_path, runtime="litert")
    assert "such as tflite-runtime" in nnship("build", "--board", "rpi4-32", code=2).err


def test_a_library_is_charged_with_what_only_it_loads():
    needs = {
        "codecs": ["gdal", "core", "png"],
        "gdal": ["sql", "png"],
        "core": ["blas"],
        "sql": [],
        "png": [],
        "blas": [],
    }
    sizes = {"codecs": 1, "gdal": 20, "sql": 30, "png": 2, "core": 9, "blas": 1}
    parts = {part["name"]: (part["bytes"], part["through"]) for part in library_parts(["codecs", "core"], needs, sizes)}
    assert parts == {"codecs": (53, "gdal"), "core": (10, None)}


def test_alternatives_are_read_from_an_install_script():
    script = "if true; then\n  update-alternatives --quiet --install /a a /x/a 10 \\\n --slave /b b /x/b || true\nfi\n"
    script += "update-alternatives --install $link n /y 5\n"
    assert Control("", script).alternatives == [(10, "/a", "/x/a"), (10, "/b", "/x/b")]
