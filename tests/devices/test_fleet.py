import json
import secrets
from contextlib import ExitStack

import pytest
from support.relay import Relay, refusing_port
from support.rig import PATIENT, contents_of


@pytest.fixture
def rack(rig, tmp_path):
    """Writes an inventory of accounts behind ports of their own. Returns the names of the living and the dead."""
    with ExitStack() as held:

        def make(alive, dead):
            tag = secrets.token_hex(2)
            living, gone = [f"pi-{tag}-{n}" for n in range(alive)], [f"dead-{n}" for n in range(dead)]
            rig.add_accounts(living)
            # The dead come first, where they could hold up the most. Every other one hangs.
            ports = {
                name: held.enter_context(refusing_port()).getsockname()[1]
                if n % 2
                else held.enter_context(Relay()).port
                for n, name in enumerate(gone)
            }
            ports |= {name: held.enter_context(Relay(rig.ports["openssh"])).port for name in living}
            lines = [f"  {name}: {name}@127.0.0.1:{port}" for name, port in ports.items()]
            (tmp_path / "nnship-devices.yaml").write_text("\n".join(["schema: 1", "devices:", *lines]))
            rig.ssh_config(tmp_path, f"Match user dead-*\n  ConnectTimeout 5\nHost *\n  ConnectTimeout {PATIENT}")
            return living, gone

        yield make


@pytest.mark.parametrize(("alive", "dead"), [(2, 2), pytest.param(45, 5, marks=pytest.mark.full)])
def test_the_living_are_deployed_and_the_dead_are_named(nnship, rig, rack, bundle, alive, dead):
    living, gone = rack(alive, dead)
    flags = ("--device", "all", "--ssh-config", "ssh_config", "--parallel", 4, "--json")
    ran = nnship("deploy", "--board", "rpi4", *flags, code=4)
    assert [failure["device"] for failure in ran.json["failed"]] == gone, ran.json["error"]["message"]
    assert [(result["device"], result["changed"]) for result in ran.json["results"]] == [(n, True) for n in living]
    assert "no answer in 5 s" in ran.json["failed"][0]["message"]
    assert "refused" in ran.json["failed"][1]["message"]
    assert all(name in ran.json["error"]["message"] for name in gone)
    for name in living:
        assert rig.contents(f"/home/{name}/nnship/current") == contents_of(bundle.root)
    rig.root(f"cd /home; rm -rf {' '.join(living)}")


def test_one_report_keeps_the_results_of_the_living(nnship, rig, old, prefix, tmp_path):
    with refusing_port() as dead:
        (tmp_path / "nnship-devices.yaml").write_text(
            f"schema: 1\ndefaults: {{board: rpi4, prefix: {prefix}}}\n"
            f"devices: {{good: virtual, gone: '127.0.0.1:{dead.getsockname()[1]}'}}\ngroups: {{lab: [good, gone]}}"
        )
        devices = ("--device", "emulator", "--device", "lab", "--connect-timeout", PATIENT)
        ran = nnship("smoke", "--board", "rpi4", *devices, "--report", "all.json", code=4)
    report = json.loads((tmp_path / "all.json").read_text())
    assert {(result["device"], result["passed"]) for result in report["results"]} == {
        ("emulator", True),
        ("good", True),
    }
    assert [failure["device"] for failure in report["failed"]] == ["gone"]
    assert "good (emulated)" in ran.out and "gone: cannot reach" in ran.err


def test_a_failed_canary_leaves_the_rest_alone(nnship, rig, rack, bundle):
    (spared,), (canary,) = rack(1, 1)
    ran = nnship("deploy", "--device", "all", "--canary", 1, "--ssh-config", "ssh_config", "--json", code=4).json
    assert ([each["device"] for each in ran["failed"]], ran["skipped"], ran["results"]) == ([canary], [spared], [])
    assert rig.root(f"ls /home/{spared}") == ""
