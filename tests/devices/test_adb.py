import os
import subprocess

import pytest
from support.relay import refusing_port
from support.rig import contents_of
from support.waiting import until

from nnship.devices.adb import adb_command


@pytest.fixture
def serial(rig, tmp_path, monkeypatch):
    """With an adb server of the test's own, which looks for no other device."""
    adb = adb_command()
    with refusing_port() as free:
        port = free.getsockname()[1]
    settings = {
        "ANDROID_ADB_SERVER_PORT": port,
        "ANDROID_USER_HOME": tmp_path,
        "ADB_MDNS": 0,
        "ADB_EMU": 0,
        "ADB_USB": 0,
    }
    for name, value in (settings | {"ADB_LOCAL_TRANSPORT_MAX_PORT": 0}).items():
        monkeypatch.setenv(name, str(value))
    yield f"adb:127.0.0.1:{rig.ports['adb']}"
    subprocess.run([*adb, "kill-server"], env=os.environ, capture_output=True)


def test_deploy_and_smoke_over_adb(on_board, rig, serial, prefix, bundle):
    assert on_board("deploy", device=serial)["results"][0]["changed"]
    assert rig.contents(f"{prefix}/current") == contents_of(bundle.root)
    results = on_board("smoke", device=serial)["results"]
    assert results and all(result["passed"] and result["device"] == serial for result in results)
    assert "not found" in on_board("status", device="adb:no-such-serial", code=4)["error"]["message"]

    device = rig.connect("virtual-adb")
    assert device.run(["sh", "-c", "exit 9"], 300).code == 9
    assert device.run(["sleep", "4321"], 3).timed_out
    until(lambda: "sleep 4321" not in rig.root("ps"))
    device.close()
