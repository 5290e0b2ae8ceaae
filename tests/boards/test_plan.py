from dataclasses import replace

import pytest

from nnship import paths
from nnship.boards.catalog import load_profile
from nnship.errors import InputError
from nnship.plan.plan import make_plan, values


def options(plan):
    return {package.name: values(package.options) for package in plan.packages}


def test_the_three_pis_share_one_build():
    assert len({make_plan(load_profile(name)).build_key for name in ("rpi3", "rpi4", "rpi5")}) == 1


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


@pytest.mark.parametrize("older", [{"glibc": "2.27"}, {"libstdcxx": "3.4.25"}])
def test_a_toolchain_must_meet_both_ceilings(rpi4, older):
    with pytest.raises(InputError, match="could not load what"):
        make_plan(replace(rpi4, **older))


def test_versions_compare_as_numbers(rpi4):
    assert make_plan(replace(rpi4, glibc="2.40")).toolchain.name == "debian12-arm64"


def test_the_working_directory_adds_toolchains(rpi4, tmp_path, monkeypatch):
    shipped = (paths.DATA / "toolchains/debian12-arm64.yaml").read_text()
    (tmp_path / "toolchains").mkdir()
    (tmp_path / "toolchains/older.yaml").write_text(shipped.replace("2.36", "2.31").replace("bookworm", "Bullseye"))
    monkeypatch.chdir(tmp_path)
    assert make_plan(replace(rpi4, glibc="2.31")).toolchain.suite == "bullseye"
    assert make_plan(rpi4).toolchain.suite == "bookworm"


def test_show_gives_a_reason_for_each_flag(nnship):
    shown = nnship("show", "--board", "rpi4", "--json").json
    choices = shown["compiler_flags"] + shown["linker_flags"] + [o for p in shown["packages"] for o in p["options"]]
    assert all(choice["reason"] for choice in choices)
    assert {"-O3", "-Wl,-z,max-page-size=65536"} <= {choice["value"] for choice in choices}
