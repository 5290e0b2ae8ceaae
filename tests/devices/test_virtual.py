from pathlib import Path


def test_it_listens_only_on_loopback_and_a_second_start_finds_it(nnship, rig):
    assert nnship("virtual", "--json").json["ports"] == rig.ports
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    listening = [row[1].split(":") for row in rows if row[3] == "0A"]
    assert [address for address, port in listening if int(port, 16) in rig.ports.values()] == ["0100007F"] * 3
    assert "other settings" in nnship("virtual", "--board", "rpi3", code=2).err


def test_one_that_is_not_running_is_named(nnship, tmp_path):
    ran = nnship("status", "--device", "virtual", env={"NNSHIP_VIRTUAL_BOARD": tmp_path}, code=4)
    assert "the virtual board is not running" in ran.err
