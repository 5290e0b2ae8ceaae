"""The user's application on the virtual board."""

import shlex
import shutil

import numpy as np
import pytest
from PIL import Image
from support.applications import copy_example, replace_in, write_main, write_project, write_settings
from support.cli import ROOT, public_file
from support.rig import with_other_runner
from support.waiting import until

from nnship.models.formats import reference_outputs
from nnship.models.tflite.builtin import builtin_models

MODEL = ("--model", "models/builtin-int8.tflite")


@pytest.fixture
def once(on_board):
    return lambda *arguments, **how: on_board(*arguments, **how)["results"][0]


def litert_class(colour):
    model = builtin_models()[1]

    pixels = (np.full(model.inputs[0].shape, colour) - 128).astype(np.int8)
    return int(reference_outputs(model, [(pixels,)])[0][0].argmax())


def test_the_example_goes_live_only_while_it_is_healthy(on_board, once, rig, old, prefix, tmp_path):
    project = copy_example(tmp_path)
    Image.new("RGB", (50, 37), (250, 30, 10)).save(project / "red.png")
    replace_in(project / "nnship.yaml", "  health:", "  files: [red.png]\n  health:")
    replace_in(project / "nnship.yaml", "# service:", "service:")
    first = once("deploy")
    assert (first["application"], first["previous"], first["health_checked"]) == ("classify", old, True)
    answer = once("run", "--", "classify", *MODEL, "red.png")["stdout"]
    assert answer.startswith(f"red.png: class {litert_class((250, 30, 10))} (")

    replace_in(project / "src/main.cpp", '"%s: %s (%.2f)\\n"', '"%s is %s (%.2f)\\n"')
    second = once("deploy")
    assert (second["sent_files"], second["smoked"]) == (["bin/classify", "manifest.json"], False)
    changed = answer.replace(": ", " is ")
    assert once("run", "--", "classify", *MODEL, "red.png")["stdout"] == changed

    replace_in(project / "src/main.cpp", "scoresOfPlain(2)", "scoresOfPlain(0)")
    message = on_board("deploy", code=5)["error"]["message"]
    assert "does not tell red from blue" in message and f"{second['release']} stays live" in message
    assert once("run", "--", "classify", *MODEL, "red.png")["stdout"] == changed
    assert rig.root(f"ls {prefix}/releases").split() == [old, first["release"], second["release"]]

    # The board has no systemd, so the service's script is run as its unit would run it.
    process = rig.root(f"sh {prefix}/current/.nnship/service.sh >{prefix}/journal 2>&1 & echo $!")
    try:
        until(lambda: "watching" in rig.root(f"cat {prefix}/journal"))
        rig.root(f"echo text >{prefix}/data/bad.png; cp {prefix}/current/red.png {prefix}/data/")
        until(lambda: changed in rig.root(f"cat {prefix}/journal"))
    finally:
        rig.root(f"kill {process}")


def test_restart_follows_each_switch_and_a_failed_one_goes_back(on_board, once, rig, old, prefix, tmp_path):
    note = f"hello >>{prefix}/restarts\n[ $(hello) != bad ]"
    project = write_project(tmp_path, restart=note)
    first = once("deploy")
    write_main(project, "bad")
    message = on_board("deploy", "--keep", 1, code=5)["error"]["message"]
    assert "the restart command of hello failed" in message and f"{first['release']} is live again" in message
    write_main(project, "two")
    assert once("deploy")["restarted"]
    assert not once("deploy")["restarted"]
    # As if that deploy had been cut off just after its switch.
    rig.root(f"""sed -i 's/"restart_due": false/"restart_due": true/' {prefix}/current/.nnship/release.json""")
    assert once("deploy")["restarted"]
    assert once("rollback")["release"] == first["release"]
    assert rig.root(f"cat {prefix}/restarts").split() == ["one", "bad", "one", "two", "two", "one"]


def test_a_bundle_carries_its_health_command_and_no_other_displaces_it(
    nnship, on_board, once, rig, old, prefix, variant, tmp_path
):
    project = write_project(tmp_path / "project", health=f"hello && [ ! -e {prefix}/sick ]")
    archive = nnship("build", "--json", cwd=project).json["bundles"][0]["path"]
    busybox = {"device": "virtual-dropbear", "env": {"NNSHIP_CACHE": tmp_path / "cache"}}
    rig.root(f"touch {prefix}/sick")
    assert "| one" in on_board("deploy", "--bundle", archive, code=5, **busybox)["error"]["message"]
    rig.root(f"rm {prefix}/sick")
    live = once("deploy", "--bundle", archive, **busybox)["release"]
    assert once("status", "--health")["healthy"]
    rig.root(f"touch {prefix}/sick")
    assert once("status", "--health", code=5)["healthy"] is False

    # Outside the project.
    assert once("deploy")["release"] == live
    other = variant(with_other_runner).path
    assert "runs the application hello" in on_board("deploy", "--bundle", other, code=2)["error"]["message"]
    assert once("deploy", "--no-application")["application"] is None
    assert rig.root(f"ls {prefix}/current/bin").split().count("hello") == 0


@pytest.mark.full
def test_health_sees_the_new_files_and_is_stopped_in_time(on_board, once, rig, old, prefix, tmp_path):
    hostile = "it's $(touch pwned) é"
    project = write_project(tmp_path, health=["sh", "-c", 'echo "$1"; hello; sleep 600', "sh", hostile], timeout=10)
    message = on_board("deploy", code=5)["error"]["message"]
    assert "had not finished after 10 s" in message and f"| {hostile}\n  | one" in message
    until(lambda: "sleep 600" not in rig.root("ps"))
    write_settings(project, health="false\ntrue")
    assert "exit code 1" in on_board("deploy", code=5)["error"]["message"]
    assert rig.root(f"readlink {prefix}/current; find {prefix} -name pwned") == f"releases/{old}\n"


@pytest.mark.full
def test_what_restart_leaves_in_the_background_lives_on(once, rig, old, prefix, tmp_path):
    write_project(tmp_path, restart=f"sleep 600 >/dev/null 2>&1 &\necho $! >{prefix}/daemon")
    assert once("deploy")["restarted"]
    assert rig.root(f"cat /proc/$(cat {prefix}/daemon)/comm; kill $(cat {prefix}/daemon)") == "sleep\n"


@pytest.mark.full
def test_smoke_deploys_the_application_and_a_new_system_checks_it_again(on_board, once, rig, prefix, tmp_path):
    write_project(tmp_path, health=f"hello >>{prefix}/checks")
    assert all(result["passed"] for result in on_board("smoke")["results"])
    rig.root(f"""sed -i 's/"kernel": "/"kernel": "old /' {prefix}/current/.nnship/release.json""")
    again = once("deploy")
    assert (again["changed"], again["smoked"], again["health_checked"]) == (False, True, True)
    # A release that never passed a smoke test vouches for nothing.
    rig.root(f"""sed -i 's/"smoke":/"none":/' {prefix}/current/.nnship/release.json""")
    write_main(tmp_path, "two")
    assert once("deploy")["smoked"]
    assert rig.root(f"cat {prefix}/checks; rm -r {prefix}") == "one\none\ntwo\n"


@pytest.mark.full
def test_the_walk_through_names_the_parrot(on_board, once, old, tmp_path):
    project = copy_example(tmp_path)
    for name in ("mobilenet_v2_1.0_224_quant.tflite", "imagenet_labels.txt", "parrot.jpg"):
        shutil.copy(public_file("models", name), project)
    blocks = (ROOT / "examples/classifier/README.md").read_text().split("```")
    (project / "nnship.yaml").write_text(next(block for block in blocks if block.startswith("yaml"))[4:])
    assert once("deploy")["health_checked"]
    line = next(line for block in blocks for line in block.splitlines() if "-- classify" in line and "parrot" in line)
    assert once("run", "--", *shlex.split(line.partition(" -- ")[2]))["stdout"].startswith("parrot.jpg: macaw")
    replace_in(project / "src/classifier.cpp", "<std::uint8_t>(pixels, 1, 0)", "<std::uint8_t>(pixels, 0, 0)")
    assert "parrot.jpg should be macaw" in on_board("deploy", code=5)["error"]["message"]
