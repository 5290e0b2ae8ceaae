from dataclasses import replace

import pytest

from nnship.boards.catalog import board_files, load_profile
from nnship.errors import InputError
from nnship.plan.plan import make_plan, values


def options(plan):
    return {package.name: values(package.options) for package in plan.packages}


@pytest.mark.parametrize(
    "names",
    [
        ("rpi3", "rpi4", "zero2w", "imx8mp"),
        ("rpi3-32", "rpi4-32", "rpi5-32", "zero2w-32"),
        ("rpi5", "graviton2", "graviton3", "graviton4"),
        ("rock5b", "orangepi5"),
        ("odroid-n2plus", "vim3"),
        ("jetson-nano", "generic-arm64"),
    ],
)
def test_boards_with_the_same_bytes_share_one_build(names):
    keys = {name: make_plan(load_profile(name)).build_key for name in board_files()}
    assert {name for name, key in keys.items() if key == keys[names[0]]} == set(names)


@pytest.mark.parametrize(
    ("name", "changes", "arch", "march"),
    [
        ("rpi4", {}, "arm64-v8a", "armv8-a"),
        ("rpi4-32", {}, "armv7a", "armv7-a"),
        ("rpi5", {}, "armv8.2-a", "armv8.2-a+fp16"),
        ("rpi5-32", {}, "armv7a", "armv7-a"),
        ("graviton3", {}, "armv8.2-a", "armv8.2-a+fp16"),
        ("graviton3", {"sve": True}, "armv8.2-a-sve", "armv8.2-a+sve+fp16+dotprod"),
    ],
)
def test_the_kernels_instruction_set_follows_the_cores(name, changes, arch, march):
    plan = make_plan(replace(load_profile(name), **changes))
    (kernels,) = [package for package in plan.packages if package.name == "compute-library"]
    flags = values((*plan.compiler_flags, *kernels.compiler_flags))
    assert (kernels.options[0].value, [flag for flag in flags if "-march" in flag][-1]) == (
        f"arch={arch}",
        f"-march={march}",
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sve": True}, "`sve` needs sve, fp16, dotprod"),
        ({"cores": {"arm1176": 1}, "features": (), "abi": "armhf", "backends": ("CpuRef",)}, "armv6 core"),
        ({"armnn_options": ("ARMCOMPUTECL:BOOL=ON",)}, "cannot set ARMCOMPUTECL"),
        ({"compute_library_options": ("arch=armv8.6-a",)}, "cannot set arch"),
        ({"armnn": "25.02", "components": ("nnapi-client",)}, "known only for tensorflow 2.14.1"),
    ],
)
def test_what_cannot_work_is_refused(rpi4, changes, message):
    with pytest.raises(InputError, match=message):
        make_plan(replace(rpi4, **changes))


def test_the_users_flags_and_options_come_last(tmp_path):
    (tmp_path / "mine.yaml").write_text(
        "schema: 1\nextends: rpi4\ncompiler_flags: -O2 '-DNAME=a b'\nlinker_flags: [-s]\n"
        "armnn_options: [-DFOO=1]\ncompute_library_options: {cppthreads: 0, logging: 1}\n"
    )
    plan = make_plan(load_profile(str(tmp_path / "mine.yaml")))
    assert (values(plan.compiler_flags)[-2:], values(plan.linker_flags)[-1]) == (["-O2", "-DNAME=a b"], "-s")
    assert options(plan)["armnn"][-1] == "FOO=1"
    assert options(plan)["compute-library"][-3:] == ["openmp=0", "cppthreads=0", "logging=1"]


def test_a_debug_build_has_assertions_and_symbols(nnship):
    shown = nnship("show", "--board", "rpi4", "--build-type", "Debug", "--json").json
    chosen = {each["value"] for each in shown["compiler_flags"] + [o for p in shown["packages"] for o in p["options"]]}
    assert {"-O0", "-g", "debug=1", "CMAKE_BUILD_TYPE=Debug"} <= chosen and "-O3" not in chosen


def test_all_boards_are_planned_and_those_that_this_host_cannot_build_are_named(nnship, empty_cache):
    planned = nnship(
        "--dry", "build", "--board", "all", "--json", env={"ANDROID_NDK_HOME": "", "ANDROID_NDK_ROOT": ""}
    ).json
    assert "android-arm64" in [each["board"] for each in planned["skipped"]]
    assert len(planned["steps"]) + len(planned["skipped"]) == len(board_files())


def test_what_changes_the_bytes_changes_the_key(rpi4):
    plans = [
        make_plan(rpi4),
        make_plan(rpi4, batch=False),
        make_plan(rpi4, debug_symbols=True),
        make_plan(replace(rpi4, backends=("CpuRef",))),
    ]
    assert len({plan.build_key for plan in plans}) == len(plans)


def test_one_backend_list_drives_both_libraries(rpi4):
    both = options(make_plan(rpi4))
    assert {"neon=1", "opencl=0"} <= set(both["compute-library"])
    assert {"ARMCOMPUTENEON=ON", "ARMCOMPUTECL=OFF", "ARMNNREF=ON"} <= set(both["armnn"])
    gpu = options(make_plan(load_profile("rock5b")))
    assert {"opencl=1", "embed_kernels=1"} <= set(gpu["compute-library"]) and "ARMCOMPUTECL=ON" in gpu["armnn"]
    reference_only = options(make_plan(replace(rpi4, backends=("CpuRef",))))
    assert "compute-library" not in reference_only
    assert "ARMCOMPUTENEON=OFF" in reference_only["armnn"]


def test_a_pair_outside_the_table_is_refused_before_anything_happens(tmp_path, nnship, empty_cache):
    (tmp_path / "pair.yaml").write_text("schema: 1\nextends: rpi4\narmnn: 24.08\ncompute_library: 23.02\n")
    error = nnship("build", "--board", "pair.yaml", "--json", code=2).json["error"]
    assert "Arm NN 24.08 with Compute Library 23.02" in error["message"]
    assert "Arm NN 23.08 with Compute Library 24.11" in error["hint"]
    assert not empty_cache.exists()


def test_cpuacc_is_refused_without_neon(rpi4):
    with pytest.raises(InputError, match=r"CpuAcc needs NEON.*illegal instruction"):
        make_plan(replace(rpi4, cores={"arm1176": 1}, features=(), abi="armhf"))


def test_show_gives_a_reason_for_each_flag(nnship):
    shown = nnship("show", "--board", "rpi4", "--json").json
    choices = shown["compiler_flags"] + shown["linker_flags"] + [o for p in shown["packages"] for o in p["options"]]
    assert all(choice["reason"] for choice in choices)
    assert {"-O3", "-Wl,-z,max-page-size=65536"} <= {choice["value"] for choice in choices}
