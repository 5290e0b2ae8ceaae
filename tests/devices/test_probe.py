import platform
import subprocess
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.cli import public_file
from support.rig import PATIENT

from nnship.boards.catalog import load_profile
from nnship.cache import cached_folder
from nnship.debian import debs
from nnship.devices.inventory import Entry
from nnship.devices.probe import facts as reading
from nnship.devices.probe.facts import parse_facts, read_facts, read_opencl
from nnship.devices.probe.opencl import Icd, Installation, judge_opencl
from nnship.devices.probe.profiles import best_profile, known_profiles, live_profile, matching, profile_text
from nnship.devices.releases.fit import check_fit
from nnship.devices.releases.shipment import Shipment, shipment_of
from nnship.engines.packages import downloaded
from nnship.errors import DeviceError
from nnship.paths import cache
from nnship.plan.plan import make_plan
from nnship.progress import SILENT
from nnship.workflows.build import DEFAULT_OPTIONS
from nnship.workflows.project import load_project
from nnship.workflows.shipments import Shipments

ARM64 = b"\x7fELF\2\1".ljust(18, b"\0") + b"\xb7\0".ljust(46, b"\0")


def facts_of(cpuinfo, pages=4096, glibc="2.36", model=""):
    """A Debian 12 board with that CPU."""
    sections = {
        "shell": ARM64,
        "auxv": (6).to_bytes(8, "little") + pages.to_bytes(8, "little"),
        "system": cpuinfo.encode(),
        "values": f"/proc/device-tree/model {model}\n".encode() * bool(model),
        "libc-arm64": f"GNU C Library (Debian) stable release version {glibc}.".encode(),
        "libraries-arm64": b"/usr/lib/libstdc++.so.6\n/usr/lib/libstdc++.so.6.0.30\n",
    }
    return parse_facts(b"".join(b"\n@@ %s\n%s" % (name.encode(), body) for name, body in sections.items()))


def cpu(part, features="fp asimd crc32", count=4, implementer="0x41"):
    core = f"Features\t: {features}\nCPU implementer\t: {implementer}\nCPU part\t: {part}\n\n"
    return "".join(f"processor\t: {number}\n{core}" for number in range(count))


def written(board, folder):
    (folder / "mine.yaml").write_text(profile_text(board))
    return load_profile(str(folder / "mine.yaml"))


@pytest.mark.parametrize(
    ("dump", "pages", "cores", "features", "match"),
    [
        ("raspberry-pi3b", 4096, {"cortex-a53": 4}, "neon crc", "rpi3"),
        ("raspberry-pi4", 4096, {"cortex-a72": 4}, "neon crc", "rpi4"),
        ("raspberry-pi5", 16384, {"cortex-a76": 4}, "neon crc crypto lse fp16 dotprod", "rpi5"),
        ("nvidia-jetson-nano", 4096, {"cortex-a57": 4}, "neon crc crypto", None),
        ("amlogic-s922x", 4096, {"cortex-a53": 2, "cortex-a73": 4}, "neon crc crypto", None),
        ("rk3588", 4096, {"cortex-a55": 4, "cortex-a76": 4}, "neon crc crypto lse fp16 dotprod", None),
    ],
)
def test_real_boards(dump, pages, cores, features, match, tmp_path):
    live = live_profile("mine", facts_of(public_file("cpuinfo", dump).read_text(), pages))
    assert (live.cores, live.features) == (cores, tuple(features.split()))
    found = matching(live, map(load_profile, ["rpi3", "rpi4", "rpi5"]))
    assert (found and found.name) == match
    assert make_plan(written(live, tmp_path)).board == live


def test_a_pi_5_that_calls_itself_bcm2835():
    cpuinfo = cpu("0xd0b", "fp asimd aes crc32 atomics asimdhp asimddp") + "Hardware\t: BCM2835\n"
    live = live_profile("pi", facts_of(cpuinfo, 16384, model="Raspberry Pi 5 Model B Rev 1.0"))
    assert (matching(live, known_profiles()).name, live.description) == ("rpi5", "Raspberry Pi 5 Model B Rev 1.0")


def test_an_unknown_core_and_an_old_system_still_give_a_valid_profile(tmp_path):
    facts = facts_of(cpu("0x804", "asimd crc32 atomics asimddp", implementer="0x51"), glibc="2.27", model='a: "b" #c')
    live = live_profile("mine", facts)
    assert (live.cores, live.glibc, live.features) == ({"cortex-a55": 4}, "2.27", ("neon", "crc", "lse", "dotprod"))
    assert written(live, tmp_path) == live
    assert matching(replace(live, cores={"cortex-a72": 4}), [load_profile("rpi4")]) is None


@pytest.mark.skipif(platform.machine() != "x86_64", reason="this host stands in for an x86 device")
def test_an_x86_device_gets_a_clear_answer():
    script = "prefix=nnship\n" + Path(reading.__file__).with_name("read.sh").read_text()
    with pytest.raises(DeviceError, match=r"not an Arm board.*x86-64"):
        live_profile("laptop", parse_facts(subprocess.check_output(["sh", "-c", script])))


def test_an_older_glibc_than_the_files_need_is_refused_with_the_symbols(bundle):
    shipment = shipment_of(bundle.root, bundle.sha256)
    with pytest.raises(DeviceError, match=r"needs GLIBC_2\.3\d, but old stops at 2\.31"):
        check_fit("old", facts_of(cpu("0xd08"), glibc="2.31"), shipment)


def gpu(version, more="", kind="GPU"):
    lines = ["NAME  Mali", f"TYPE  CL_DEVICE_TYPE_{kind}", f"VERSION  OpenCL {version} v1", more or "VENDOR  Arm"]
    return "".join(f"[ARM/0]    CL_DEVICE_{line}\n" for line in lines)


@pytest.mark.parametrize(
    ("clinfo", "causes"),
    [
        (gpu("1.2"), ["unmeasured"]),
        (gpu("3.0", "NON_UNIFORM_WORK_GROUP_SUPPORT  CL_FALSE"), ["unmeasured"]),
        (gpu("3.0", kind="CPU").replace("ARM/", "POCL/") + gpu("2.1"), []),
        (gpu("3.0", "NON_UNIFORM_WORK_GROUP_SUPPORT  CL_TRUE"), []),
        (gpu("1.2", "EXTENSIONS  cl_khr_fp16 cl_arm_non_uniform_work_group_size"), []),
        (gpu("2.1"), []),
        (gpu("3.0", kind="CPU"), ["no-gpu"]),
        ("#PLATFORMS  0\n", ["no-device"]),
    ],
)
def test_devices_that_compute_library_cannot_use(clinfo, causes):
    whole = Installation(("/usr/lib/libOpenCL.so",), (), (Icd("mali.icd", "libmali.so", 9),), {"/dev/mali0": True}, ())
    judged = judge_opencl(whole, clinfo)
    found = [problem.cause for problem in judged.problems]
    assert found + ["unmeasured" for each in judged.warnings if "speed there is unmeasured" in each] == causes
    assert (judged.state == "usable") == (not found)


def test_mesa_is_told_to_show_its_gpu():
    icds = (Icd("rusticl.icd", "libRusticlOpenCL.so.1", 9),)
    mesa = Installation(("/usr/lib/libOpenCL.so.1",), (), icds, {"/dev/dri/renderD128": True}, ())
    (problem,) = judge_opencl(mesa, "#PLATFORMS  1\n").problems
    assert "RUSTICL_ENABLE=panfrost" in problem.message


def test_the_virtual_board_is_read_and_its_profile_builds(on_board, nnship, tmp_path):
    (found,) = on_board("probe", "--save", "mine")["results"]
    assert (found["match"], found["abi"], found["glibc"], found["libstdcxx"]) == ("rpi4", "arm64", "2.36", "3.4.30")
    assert found["clusters"] == [{"core": "cortex-a72", "cpus": [0, 1, 2, 3], "max_mhz": None}]
    assert (found["page_size"], found["opencl"]["state"], found["mount_type"]) == (4096, "absent", "ext4")
    assert 900 < found["memory_mb"] < 1024 and 0 < found["free_bytes"] < 2**31
    # The same key means the same packages as those that rpi4 builds.
    assert nnship("show", "--board", "mine", "--json").json["build_key"] == make_plan(load_profile("rpi4")).build_key

    (tmp_path / "board_profiles/mine.yaml").write_text("# edited")
    assert "exists" in on_board("probe", "--save", "mine", code=2)["error"]["message"]
    assert (tmp_path / "board_profiles/mine.yaml").read_text() == "# edited"


def test_each_fault_of_an_opencl_installation_is_told_apart(rig):
    device = rig.connect("virtual")
    steps = [
        ("touch /usr/lib/libOpenCL.so.1", ["no-icd", "no-device-node"]),
        ("ln -s libOpenCL.so.1 /usr/lib/libOpenCL.so; mknod -m 600 /dev/mali0 c 1 3", ["no-icd", "no-access"]),
        ("mkdir -p /etc/OpenCL/vendors; echo libgpu.so >/etc/OpenCL/vendors/a.icd", ["dangling-icd", "no-access"]),
        ("touch /usr/lib/libgpu.so; chmod 666 /dev/mali0", ["no-clinfo"]),
    ]
    try:
        for change, causes in steps:
            rig.root(change)
            assert [problem.cause for problem in read_opencl(device, read_facts(device, "nnship")).problems] == causes
    finally:
        rig.root("rm -rf /usr/lib/libOpenCL.so* /usr/lib/libgpu.so /dev/mali0 /etc/OpenCL")
        device.close()


def test_a_32_bit_userland_on_a_64_bit_kernel(on_board, rig, bundle):
    def fill(folder):
        wanted = ("/busybox", "armhf.so.3", "/libc.so.6", "resolv.so.2", "libstdc++.so.6.0.30")
        with downloaded("bookworm", ["busybox", "libc6", "libstdc++6"], "armhf", dependencies=False) as files:
            debs.unpack(files, folder, lambda name: name.endswith(wanted))

    rig.put(cached_folder(cache("device-tools", "tests-armhf-1"), fill), "/opt/armhf")
    rig.add_accounts(["narrow"])
    # Its sessions find Debian's armhf BusyBox first, as `sh`.
    rig.root("""cp -a /opt/armhf/lib/* /opt/armhf/usr/lib/* /usr/lib/; ln -s busybox /opt/armhf/bin/sh
        printf '#!/bin/sh\\nPATH=/opt/armhf/bin:$PATH exec sh "$@"\\n' >/usr/bin/narrow; chmod +x /usr/bin/narrow
        sed -i '/^narrow:/s|/bin/sh|/usr/bin/narrow|' /etc/passwd""")
    there = {"device": "narrow@virtual", "prefix": "nnship"}
    assert rig.root("uname -m") == "aarch64\n"
    (found,) = on_board("probe", **there)["results"]
    assert (found["abi"], found["glibc"], found["page_size"]) == ("armhf", "2.36", 4096)
    assert (found["match"], found["buildable"]) == ("rpi4-32", True)
    assert "its userland is armhf" in on_board("deploy", "--board", "rpi4", **there, code=4)["error"]["message"]


@pytest.mark.parametrize(
    ("dump", "glibc", "model", "match"),
    [
        ("raspberry-pi3b", "2.36", "Raspberry Pi 3 Model B Rev 1.2", "rpi3"),
        ("raspberry-pi3b", "2.36", "Raspberry Pi Zero 2 W Rev 1.0", "zero2w"),
        ("nvidia-jetson-nano", "2.27", "NVIDIA Jetson Nano Developer Kit", "jetson-nano"),
        ("rk3588", "2.36", "Radxa ROCK 5B", "rock5b"),
        ("rk3588", "2.36", "Xunlong Orange Pi 5", "orangepi5"),
        ("amlogic-s922x", "2.31", "Khadas VIM3", "vim3"),
    ],
)
def test_boards_with_the_same_chip_are_told_apart_by_name(dump, glibc, model, match):
    live = live_profile("mine", facts_of(public_file("cpuinfo", dump).read_text(), glibc=glibc, model=model))
    assert matching(live, known_profiles()).name == match


V8_2 = "asimd aes crc32 atomics asimdhp asimddp"


@pytest.mark.parametrize(
    ("cpuinfo", "pages", "glibc", "best"),
    [
        (cpu("0xd0b", V8_2), 4096, "2.41", "rpi5"),
        (cpu("0xd0c", V8_2, count=16), 4096, "2.39", "graviton2"),
        (cpu("0xd0c", V8_2, count=2), 4096, "2.34", "graviton2"),
        (cpu("0xd0c", V8_2), 65536, "2.28", "generic-arm64"),
        (cpu("0xd05", V8_2), 4096, "2.36", "generic-arm64"),
    ],
    ids=["Pi 5, 4 KB pages", "a large Graviton", "on Amazon Linux", "on RHEL 8", "an RK3566"],
)
def test_the_best_profile_is_one_whose_bundle_runs(cpuinfo, pages, glibc, best):
    assert best_profile(live_profile("it", facts_of(cpuinfo, pages, glibc)), known_profiles()).name == best


def test_what_the_live_board_has_decides(monkeypatch):
    def built_for(board, components=(), **facts):
        monkeypatch.setattr(Shipments, "_for_board", lambda self, board: (board.glibc, board.python))
        session = SimpleNamespace(entry=Entry("it", "it"), facts=replace(facts_of(cpu("0xd08")), **facts))
        return Shipments([load_profile(board)], DEFAULT_OPTIONS, SILENT, components).for_session(session)

    trixie = {"glibc": "2.41", "libstdcxx": "3.4.33", "python": "3.13"}
    assert built_for("rpi4", **trixie) == ("2.36", "3.11")  # the same bundle as ever
    assert built_for("rpi4", ["litert"], **trixie) == ("2.36", "3.13")
    assert built_for("vim3", ["litert"], **trixie) == ("2.41", "3.13")  # no wheel for 3.13 takes glibc 2.31
    assert built_for("rpi4", glibc="2.31", libstdcxx="3.4.28", python="3.9") == ("2.31", "3.9")


def test_an_optional_route_is_left_out_where_the_live_board_cannot_run_it(monkeypatch):
    def components(board, **facts):
        monkeypatch.setattr(Shipments, "_for_board", lambda self, board: set(board.components) - {"nnapi"})
        session = SimpleNamespace(entry=Entry("it", "it"), facts=replace(facts_of(cpu("0xd08")), **facts))
        optional = [("delegate", "litert"), ("nnapi-client",)]
        return Shipments([load_profile(board)], DEFAULT_OPTIONS, SILENT, (), optional).for_session(session)

    bullseye = {"glibc": "2.31", "libstdcxx": "3.4.28"}  # too old for LiteRT's C library
    assert components("rpi4") == components("rpi4", **bullseye, python="3.9") == {"delegate", "litert", "nnapi-client"}
    assert components("rpi4", shared_memory=False) == {"delegate", "litert"}
    assert components("rpi4", **bullseye, python=None) == {"nnapi-client"}


def test_a_driver_in_a_folder_of_its_own_is_found(rig):
    device, folder = rig.connect("virtual"), "/usr/lib/aarch64-linux-gnu/mali"
    try:
        rig.root(f"""mkdir -p {folder} /etc/OpenCL/vendors /etc/ld.so.conf.d; mknod -m 666 /dev/mali0 c 1 3
            touch {folder}/libOpenCL.so {folder}/libMaliOpenCL.so.1; printf {folder} >/etc/ld.so.conf.d/00-mali.conf
            echo libMaliOpenCL.so.1 >/etc/OpenCL/vendors/mali.icd""")
        assert [each.cause for each in read_opencl(device, read_facts(device, "nnship")).problems] == ["no-clinfo"]
    finally:
        rig.root(f"rm -rf {folder} /dev/mali0 /etc/OpenCL /etc/ld.so.conf.d/00-mali.conf")
        device.close()


def test_an_android_device_takes_only_an_android_bundle_of_its_level(tmp_path):
    facts = replace(facts_of(cpu("0xd05")), libc="bionic", glibc=None, libstdcxx=None, android_api=31)
    live, android = live_profile("phone", facts), load_profile("android-arm64")
    assert matching(live, known_profiles()) == android
    assert written(replace(live, name="mine"), tmp_path) == replace(live, name="mine")
    check_fit("phone", facts, Shipment(tmp_path, "", "", android, {}))
    with pytest.raises(DeviceError, match="its API level is 28, and the bundle needs 29"):
        check_fit("phone", replace(facts, android_api=28), Shipment(tmp_path, "", "", android, {}))
    with pytest.raises(DeviceError, match="its userland is android-arm64"):
        check_fit("phone", facts, Shipment(tmp_path, "", "", load_profile("rpi4"), {}))


def test_a_musl_device_gets_a_clear_answer():
    printed = b"\n@@ shell\n%s\n@@ system\n%s\n@@ loaders\n/lib/ld-musl-aarch64.so.1\n" % (ARM64, cpu("0xd08").encode())
    with pytest.raises(DeviceError, match="the C library of alpine is musl, and bundles need glibc"):
        live_profile("alpine", parse_facts(printed))


def test_init_writes_the_profile_that_the_device_matches(nnship, rig, tmp_path):
    result = nnship("init", "--device", "virtual", "--connect-timeout", PATIENT, "--json").json
    project = load_project(tmp_path).values
    assert (result["boards"], project["boards"], project["devices"]) == (["rpi4"], ("rpi4",), ("virtual",))
