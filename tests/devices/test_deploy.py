"""deploy, rollback, status and run, on the virtual board."""

import json
import shlex

import paramiko
import pytest
from support.relay import Relay
from support.rig import PATIENT, contents_of, with_other_runner

HOSTILE = 'it\'s "a" $(touch pwned) `touch pwned` \\n * é'


def test_a_first_deploy_puts_the_whole_bundle_there(rig, installed, bundle):
    prefix, result = installed
    assert (result["board"], result["changed"], result["smoked"], result["emulated"]) == ("rpi4", True, True, True)
    assert result["bundle_sha256"] == bundle.sha256
    assert rig.contents(f"{prefix}/current") == contents_of(bundle.root)
    assert rig.root(f"find {prefix} ! -user pi") == ""


def test_smoke_and_bench_run_on_the_board(on_board, old):
    smoke = on_board("smoke", "--board", "rpi4")["results"]
    assert smoke and all(result["passed"] and result["emulated"] and result["device"] == "virtual" for result in smoke)
    bench = on_board("bench", "--live", "--runs", 2, "--warmup", 0)["results"]
    assert bench and all(result["passed"] and result["latency_ms"]["p50"] > 0 for result in bench)


def test_an_unchanged_bundle_costs_under_10_kb(on_board, rig, old, tmp_path):
    with Relay(rig.ports["openssh"]) as relay:
        config = ("--ssh-config", rig.ssh_config(tmp_path))
        (result,) = on_board("deploy", *config, device=f"127.0.0.1:{relay.port}")["results"]
    assert (result["release"], result["changed"], result["sent_files"]) == (old, False, [])
    assert result["sent_bytes"] < 10_000
    assert relay.sent < result["sent_bytes"] + 8000  # SSH's own handshake and framing


def test_a_new_runner_is_all_that_is_sent_and_can_be_rolled_back(on_board, rig, old, prefix, variant, bundle, tmp_path):
    new = variant(with_other_runner)
    with Relay(rig.ports["openssh"]) as relay:
        flags = ("--bundle", new.path, "--ssh-config", rig.ssh_config(tmp_path))
        # An empty cache shows that no toolchain is needed.
        ran = on_board("deploy", *flags, device=f"127.0.0.1:{relay.port}", env={"NNSHIP_CACHE": tmp_path / "cache"})
    (result,) = ran["results"]
    assert not (tmp_path / "cache").exists()
    assert result["sent_files"] == ["bin/nnship-runner", "manifest.json"]
    assert relay.sent < (bundle.root / "lib/libarmnn.so").stat().st_size / 20
    assert rig.contents(f"{prefix}/current") == contents_of(new.root)

    (back,) = on_board("rollback")["results"]
    assert (back["release"], back["from"]) == (old, result["release"])
    assert rig.contents(f"{prefix}/current") == contents_of(bundle.root)
    assert "no release from before" in on_board("rollback", code=4)["error"]["message"]

    rig.root(f"echo >>{prefix}/releases/{result['release']}/bin/nnship-runner")
    assert "damaged: bin/nnship-runner" in on_board("rollback", "--to", 2, code=4)["error"]["message"]
    assert on_board("deploy", "--keep", 1)["results"][0]["pruned"] == [result["release"]]
    assert rig.root(f"ls {prefix}/releases").split() == [old]


def test_a_failed_smoke_leaves_the_old_release_live(on_board, rig, old, prefix, variant, bundle):
    broken = variant(lambda root: (root / "bin/nnship-runner").write_text("#!/bin/sh\nkill -ILL $$\n"))
    message = on_board("deploy", "--bundle", broken.path, code=5)["error"]["message"]
    assert "illegal instruction" in message and f"{old} stays live" in message
    assert rig.contents(f"{prefix}/current") == contents_of(bundle.root)
    assert rig.root(f"ls {prefix}/releases").split() == [old]


def test_damage_is_noticed_and_only_that_is_sent_again(on_board, rig, old, prefix, bundle):
    rig.root(f"cd {prefix}/current; echo >>bin/nnship-runner; rm lib/libarmnn.so")
    assert set(on_board("status", code=5)["results"][0]["damaged"]) == {"bin/nnship-runner", "lib/libarmnn.so"}
    assert on_board("deploy")["results"][0]["sent_files"] == ["bin/nnship-runner", "manifest.json"]
    assert rig.contents(f"{prefix}/current") == contents_of(bundle.root)


def test_status_notices_a_new_os_and_gpu_driver(on_board, rig, old):
    rig.root("""
        cp /usr/lib/os-release /tmp/os-release; sed -i 's/^PRETTY_NAME=.*/PRETTY_NAME="Newer"/' /usr/lib/os-release
        mkdir -p /etc/OpenCL/vendors; echo libm.so.6 >/etc/OpenCL/vendors/gpu.icd""")
    try:
        system, driver = on_board("status")["results"][0]["changes"]
        assert system.startswith("os was Debian") and system.endswith("is Newer")
        assert driver.startswith("gpu_driver was none, and is libm.so.6")
        (again,) = on_board("deploy")["results"]
        assert (again["changed"], again["smoked"]) == (False, True)
        assert on_board("status")["results"][0]["changes"] == []
    finally:
        rig.root("cp /tmp/os-release /usr/lib/os-release; rm -r /etc/OpenCL")


def test_dropbear_with_only_busybox_and_a_hostile_prefix(on_board, rig, bundle):
    there = {"device": "virtual-dropbear", "prefix": f"~/{HOSTILE}"}
    assert on_board("deploy", **there)["results"][0]["changed"]
    assert rig.contents(f"/home/pi/{HOSTILE}/current") == contents_of(bundle.root)
    assert all(result["passed"] for result in on_board("smoke", **there)["results"])
    script = 'tar --help 2>&1 | head -n 1; echo "$NNSHIP_RELEASE"'
    tar, release = on_board("run", "--", "sh", "-c", script, **there)["results"][0]["stdout"].splitlines()
    assert tar.startswith("BusyBox") and release.startswith(f"/home/pi/{HOSTILE}/releases/1-")
    assert rig.root("find /home /tmp -name pwned") == ""
    rig.root(f"rm -r {shlex.quote(f'/home/pi/{HOSTILE}')}")


def test_a_session_that_dropbear_closes_before_its_command_is_opened_again(rig, monkeypatch):
    device, start, closed = rig.connect("virtual-dropbear"), paramiko.Channel.exec_command, []

    def after_another_command_has_ended(channel, command):
        monkeypatch.setattr(paramiko.Channel, "exec_command", start)
        device.script("true", "end")
        closed.append(channel.status_event.wait(PATIENT))
        start(channel, command)

    monkeypatch.setattr(paramiko.Channel, "exec_command", after_another_command_has_ended)
    assert (device.script("echo once", "echo"), closed) == (b"once\n", [True])
    device.close()


def test_through_a_jump_host_named_in_an_included_config(on_board, rig, old, variant, tmp_path):
    # Port 2222 on the board's own loopback can be reached only from the board.
    (tmp_path / "lab").write_text(
        f"Host gate\n  HostName 127.0.0.1\n  Port {rig.ports['openssh']}\n"
        "Host inner\n  HostName 127.0.0.1\n  Port 2222\n  ProxyJump gate\n"
    )
    config = ("--ssh-config", rig.ssh_config(tmp_path, f"Include {tmp_path}/lab"))
    (result,) = on_board("deploy", "--bundle", variant(with_other_runner).path, *config, device="inner")["results"]
    assert result["sent_files"] == ["bin/nnship-runner", "manifest.json"]
    assert all(result["passed"] for result in on_board("smoke", "--live", *config, device="inner")["results"])


def test_run_keeps_words_output_and_exit_code(nnship, rig, old, prefix):
    there = ("run", "--device", "virtual", "--prefix", prefix, "--connect-timeout", PATIENT)
    assert "CpuAcc" in json.loads(nnship(*there, "--", "nnship-runner", "info").out)["backends"]
    words = [HOSTILE, "", "two\nlines", "--json"]
    ran = nnship(*there, "--", "sh", "-c", 'printf "<%s>" "$@"; printf oops >&2; exit 7', "sh", *words, code=7)
    assert (ran.out, ran.err) == ("".join(f"<{word}>" for word in words), "oops")


@pytest.mark.parametrize(
    ("mount", "cause"), [("noexec", "mounted noexec"), ("size=5m", "5.0 MB free"), ("ro", "mounted read-only")]
)
def test_an_unfit_disk_is_refused_before_anything_is_sent(on_board, rig, bundle, prefix, mount, cause):
    rig.root(f"mkdir {prefix}; mount -t tmpfs -o {mount},uid=1000 small {prefix}")
    assert cause in on_board("deploy", code=4)["error"]["message"]
    assert rig.root(f"find {prefix} -size +0 -type f; umount -l {prefix}") == ""


def test_a_bundle_for_a_newer_cpu_is_refused(on_board, rig, variant, prefix):
    newer = variant(name="rpi5", cores={"cortex-a76": 4}, features=["neon", "lse", "dotprod"])
    assert "its CPU lacks lse, dotprod" in on_board("deploy", "--bundle", newer.path, code=4)["error"]["message"]
    rig.root(f"[ ! -e {prefix} ]")


def test_a_current_that_is_not_ours_is_left_alone(on_board, rig, bundle, prefix):
    rig.root(f"mkdir -p {prefix}/current; echo mine >{prefix}/current/file; chown -R pi {prefix}")
    assert "is not nnship's" in on_board("deploy", code=4)["error"]["message"]
    assert rig.root(f"cat {prefix}/current/file") == "mine\n"
