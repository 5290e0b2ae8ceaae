"""--help, --version, and the command lines that invoke rejects."""

import re
import shlex
import subprocess

import pytest
from invoke.parser import Parser
from invoke.program import Program
from support.cli import ROOT

from nnship import __version__
from nnship.commands import manual
from nnship.commands.declarations import spelling
from nnship.commands.program import main, namespace


@pytest.fixture
def typed(monkeypatch, capsys, tmp_path, empty_cache):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")

    def run(line, code=0):
        monkeypatch.setattr("sys.argv", ["nnship", *line.split()])
        monkeypatch.setattr("sys.dont_write_bytecode", False)  # invoke sets it
        with pytest.raises(SystemExit) as stop:
            main()
        assert stop.value.code == code
        return "".join(capsys.readouterr())

    return run


def test_a_link_to_the_wrapper_is_nnship_in_any_folder(tmp_path):
    (tmp_path / "invoke").symlink_to(ROOT / "invoke")
    assert subprocess.check_output(["./invoke", "--version"], cwd=tmp_path, text=True) == f"nnship {__version__}\n"
    assert "\nThe model:\n  --model FILE " in subprocess.check_output(
        ["./invoke", "smoke", "-h"], cwd=tmp_path, text=True
    )


@pytest.mark.parametrize("line", ["", "--help"])
def test_the_help_lists_every_task_by_job(typed, line):
    text = typed(line)
    assert set(re.findall(r"^  (\w+)  ", text, re.M)) == set(namespace.task_names) and "\nRun a model:\n" in text


@pytest.mark.parametrize("name", namespace.task_names)
def test_a_tasks_help_has_every_flag_and_an_example_that_parses(typed, name):
    text = typed(f"{name} --help")
    for key, flag in namespace[name].flags.items():
        usage = r"  " if isinstance(flag.default, bool) else r" [A-Z]+  "
        assert re.search(rf"^  --(\[no-\])?{spelling(key)[2:]}{usage}", text, re.M)
    assert max(len(line) for line in text.splitlines() if not line.startswith("  nnship ")) <= 80
    parser = Parser(namespace.to_contexts(), Program(namespace=namespace).initial_context)
    assert parser.parse_argv(shlex.split(manual.example(name)))[1].name == name


def test_flags_are_grouped_by_what_they_are_about():
    groups = {title: [row.usage for row in rows] for title, rows in manual.flag_groups(namespace["bench"]).items()}
    assert "--out PATH" in groups[manual.OWN] and "--runs N" in groups["Timing"]
    assert "--[no-]operator-check" in groups["Inputs and judging"]


@pytest.mark.parametrize(
    ("line", "message", "hint"),
    [
        ("smok", "there is no task 'smok'", "did you mean 'smoke'?"),
        ("smoke --modle m.tflite", "`smoke` has no flag --modle", "did you mean '--model'?"),
        ("smoke m.tflite", "'m.tflite' follows no flag", "put a flag before each value"),
        ("--board rpi4 build", "--board comes before any task", "name the task first"),
        ("build --jobs", "--jobs needs a value", "`nnship build --help`"),
        ("smoke --board rpi4 --model", "--model needs a value", "`nnship smoke --help`"),
        ("smoke --model --board rpi4", "--model needs a value", "`nnship smoke --help`"),
    ],
)
def test_a_rejected_command_line_has_a_next_step(typed, line, message, hint):
    assert typed(line, code=1).startswith(f"error: {message}\nhint: {hint}")
