"""A service under a real systemd: as a user's unit, as root's, from a card, from a .deb and in an image's files."""

import json
import shlex
import signal
import subprocess
import tarfile
from pathlib import Path

import pytest
from support import cli
from support.rig import PATIENT
from support.waiting import until
from support.wheels import write_python_project

from nnship import archives
from nnship.devices.releases.shipment import shipment_of
from nnship.flash.first_boot import first_start, scripts
from nnship.flash.first_boot.scripts import CardPayload

pytestmark = [pytest.mark.full, pytest.mark.usefixtures("bundle")]
HOSTILE = 'it\'s 100%h "a" $HOME \\n é'


def project(folder, word, **changes):
    code = f"import os, time\nprint({word!r})\n"
    code += f"open(os.environ['NNSHIP_DATA'] + '/seen', 'a').write({word!r})\ntime.sleep(9999)\n"
    return write_python_project(folder, code, **{"service": "python -m main", "settle": 1} | changes)


def test_a_user_unit_through_its_life(on_board, board, log, tmp_path):
    at, folder = ("--prefix", HOSTILE), shlex.quote(f"/home/pi/{HOSTILE}")
    units = "ls /home/pi/.config/systemd/user | grep nnship- || true"
    project(tmp_path, "one\x1b[31m")
    board.root("loginctl disable-linger pi")
    assert "sudo loginctl enable-linger pi" in on_board("deploy", *at, code=4)["hint"]
    board.root(f"[ ! -e {folder}/releases ] && loginctl enable-linger pi")
    first = on_board("deploy", *at)
    until(lambda: "one\x1b[31m" in log(*at))
    assert on_board("deploy", *at)["service"]["pid"] == first["service"]["pid"]

    # A program that has ended before journald reads its line.
    project(tmp_path, "two", service="echo gone at once; exit 3")
    assert f"{first['release']} is live again" in on_board("deploy", *at, code=5)["message"]
    until(lambda: "gone at once" in log(*at))
    assert len(log(*at, "--lines", 2)) == 2

    follow = [*cli.NNSHIP, "logs", "--follow", *at, "--device", "virtual", "--connect-timeout", str(PATIENT)]
    with subprocess.Popen(
        [*follow, "--device", "pi@virtual"], stdout=subprocess.PIPE, text=True, cwd=tmp_path
    ) as following:
        try:
            assert "\x1b" not in next(line for line in following.stdout if "  one" in line)
            project(tmp_path, "three", name="renamed")
            on_board("deploy", *at)
            fresh = (line.split()[2] for line in following.stdout if line.endswith("  three\n"))
            assert {next(fresh), next(fresh)} == {"virtual", "pi@virtual"}
        finally:
            following.send_signal(signal.SIGINT)
    assert following.returncode == 130
    assert [name.split("-")[1] for name in board.root(units).split()] == ["renamed"]

    unit = on_board("status", *at)["service"]["unit"]
    on_board("run", *at, "--", "systemctl", "--user", "stop", unit)
    assert "is stopped" in on_board("status", *at, "--health", code=5)["message"]
    board.root(f"mv {folder} /home/pi/moved")
    at = ("--prefix", "moved")
    revived = on_board("deploy", *at)
    assert (revived["changed"], revived["service"]["state"]) == (False, "running")
    assert board.root(units).split() == [revived["service"]["unit"]]

    assert on_board("rollback", *at)["service"]["unit"].startswith("nnship-hello")
    on_board("deploy", *at, "--no-application")
    assert board.root(f"{units}; pgrep -f '[p]ython3 -m main' || true") == ""


def test_root_gets_a_system_unit_and_a_compiled_programs_lines_arrive(on_board, board, log, tmp_path):
    root = {"device": "root@virtual"}
    project(tmp_path, "unused", service="hello")
    (tmp_path / "CMakeLists.txt").write_text("project(h C)\nadd_executable(hello main.c)\ninstall(TARGETS hello)\n")
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include <unistd.h>\nint main(void) { puts("from C"); pause(); }\n'
    )
    service = on_board("deploy", **root)["service"]
    assert (service["scope"], service["state"], service["starts_at_boot"]) == ("system", "running", True)
    until(lambda: "from C" in log(**root))
    assert any(line.startswith("Started") for line in log(**root))


@pytest.mark.parametrize("fault", ["", "model", "health"])
def test_a_card_starts_the_service_only_once_its_smoke_test_has_passed(nnship, on_board, board, tmp_path, fault):
    """The first boot's own steps, on a running system. tests/flash boots whole cards."""
    user = f"card{fault}"
    project(tmp_path, "from the card", health="false" if fault == "health" else "python -c 'import os'")
    archive = Path(nnship("build", "--json").json["bundles"][0]["path"])
    archives.extract_file(archive, tmp_path / "release")
    cargo = CardPayload(archive, shipment_of(next((tmp_path / "release").iterdir()), ""), "nnship")
    (card := tmp_path / "card/nnship").mkdir(parents=True)
    for name, data in cargo.files(user).items():
        (card.parent / name).write_bytes(data if isinstance(data, bytes) else data.read_bytes())
    values = {"user": user, "prefix": "nnship", "release": cargo.release, "boot": f"/{user}", "in_the_root": "/none"}
    values |= {"verify": scripts.VERIFY, "verified": scripts.VERIFIED, "first_start": first_start.SCRIPT}
    lines = [f"{name}={shlex.quote(value)}" for name, value in values.items()]
    lines += [Path(scripts.__file__).with_name("common.sh").read_text(), "step install_bundle"]
    if fault == "model":
        lines.append(f"cd /home/{user}/nnship/releases/*/.nnship/first-start/in; set -- *; cp $2 $1")
    (card.parent / "steps.sh").write_text("\n".join([*lines, "step start_service", 'echo "failed:$failed"']))
    board.put(card.parent, f"/{user}")
    printed = board.root(f"useradd -m -G adm -p '*' {user}; sh /{user}/steps.sh")
    if fault:
        assert printed.endswith("failed: start_service\n") and ("wrong answer" in printed) == (fault == "model")
        board.root(f"[ ! -e /home/{user}/nnship/current ] && [ ! -e /home/{user}/.config ]")
        return
    assert printed.endswith("failed:\n")
    until(lambda: board.root(f"sleep 1; cat /home/{user}/nnship/data/seen 2>/dev/null || true") == "from the card")
    later = on_board("deploy", device=f"{user}@virtual")
    assert (later["changed"], later["smoked"], later["restarted"]) == (False, True, False)
    assert later["service"]["state"] == "running"


def test_the_deb_installs_upgrades_and_goes_without_a_trace(nnship, board, tmp_path):
    for word, version in (("one", "1.9"), ("two", "1.10")):
        project(tmp_path, word, name="bell")
        nnship("build", "--format", "deb", "--package-version", version)
    board.put(tmp_path / "dist", "/tmp/debs")
    listing = "find /opt /usr/bin /usr/lib/systemd/system /etc/systemd /var/opt -mindepth 1 2>/dev/null | sort"
    before = board.root(listing)

    def dpkg(words):
        said = board.root(f"dpkg {words} 2>&1")
        assert "warning" not in said and "rror" not in said, said

    def has_seen(text):
        return until(lambda: board.root("sleep 1; cat /var/opt/bell/seen 2>/dev/null || true") == text)

    dpkg("-i /tmp/debs/*_1.9_arm64.deb")
    has_seen("one")
    assert (
        board.root("systemctl is-enabled bell; stat -c %U /var/opt/bell/seen; dpkg --verify bell") == "enabled\n_bell\n"
    )
    assert "CpuAcc" in board.root("bell-run nnship-runner info")
    dpkg("-i /tmp/debs/*_1.10_arm64.deb")
    has_seen("onetwo")  # so no bytecode of the first version is left, though the files' sizes and times are the same
    dpkg("--remove bell")
    assert board.root("pgrep -u _bell || true; ls /opt; cat /var/opt/bell/seen") == "onetwo"
    dpkg("--purge bell")
    assert board.root(listing) == before


def test_the_images_own_command_runs_in_its_files(nnship, board, tmp_path):
    write_python_project(
        tmp_path,
        "import ssl\nprint(ssl.create_default_context().cert_store_stats()['x509'] > 50)\n",
        service="python -m main",
    )
    path = nnship("build", "--format", "oci", "--json").json["bundles"][0]["path"]
    with tarfile.open(path) as archive:
        archives.extract(archive, tmp_path / "image")
    (described,) = json.loads((tmp_path / "image/manifest.json").read_text())
    config = json.loads((tmp_path / "image" / described["Config"]).read_text())["config"]
    board.put(tmp_path / "image", "/tmp/image")
    unpack = "".join(f"tar -xzmf /tmp/image/{layer} -C /srv/image\n" for layer in described["Layers"])
    board.root(f"mkdir -p /srv/image\n{unpack}mknod -m 666 /srv/image/dev/null c 1 3")
    start = ["env", "-i", *config["Env"], "chroot", "/srv/image", *config["Entrypoint"]]
    assert board.root(shlex.join([*start, *config["Cmd"]])) == "True\n"
    assert "CpuAcc" in board.root(shlex.join([*start, "nnship-runner", "info"]))
