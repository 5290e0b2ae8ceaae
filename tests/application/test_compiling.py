"""`build` in a project with an application, with the real toolchain."""

import os
import shutil
import tarfile
from pathlib import Path

import pytest
from support.applications import replace_in, write_main, write_project, write_settings

from nnship.audit.elf import read_elf

pytestmark = pytest.mark.usefixtures("bundle")
_SECOND_FILE = "target_sources(hello PRIVATE other.c)\n"


@pytest.fixture
def build(nnship, tmp_path):
    """Returns the record of the bundle, with the place where it is unpacked."""

    def run(*arguments, **how):
        (record,) = nnship("build", "--json", *arguments, **how).json["bundles"]
        shutil.rmtree(tmp_path / "unpacked", ignore_errors=True)
        with tarfile.open(record["path"]) as archive:
            archive.extractall(tmp_path / "unpacked")
        return record | {"root": next((tmp_path / "unpacked").iterdir())}

    return run


def printed(emulator, record):
    return emulator.run([str(record["root"] / "bin/hello")], 120).stdout.strip()


def test_only_what_changed_is_compiled(build, emulator, bundle, tmp_path):
    project = write_project(tmp_path / "my project é", _SECOND_FILE, files=["notes.txt"])
    (project / "other.c").write_text("int other;\n")
    (project / "notes.txt").write_text("notes")
    first = build(cwd=project)
    assert (first["application"]["compiled"], printed(emulator, first)) == (2, "one")
    assert Path(first["path"]).name == "nnship-rpi4-hello.tar.gz"
    assert (first["root"] / "notes.txt").read_text() == "notes"
    assert read_elf(first["root"] / "bin/hello").page_limit == 65536

    same = build(cwd=project)
    assert (same["application"]["compiled"], same["unchanged"], same["sha256"]) == (0, True, first["sha256"])

    shutil.copy2(project / "main.c", tmp_path / "backup.c")
    write_main(project, "two")
    changed = build(cwd=project)
    assert (changed["application"]["compiled"], changed["unchanged"], printed(emulator, changed)) == (1, False, "two")

    # It comes back with its old time, which Ninja alone would pass over.
    os.replace(tmp_path / "backup.c", project / "main.c")
    assert build(cwd=project)["sha256"] == first["sha256"]
    assert build("--no-application", cwd=project)["sha256"] == bundle.sha256
    assert sorted(path.name for path in project.iterdir()) == sorted(
        ["CMakeLists.txt", "dist", "main.c", "nnship.yaml", "notes.txt", "other.c"]
    )


def test_new_files_and_new_defaults_count_as_in_a_clean_build(build, emulator, tmp_path):
    cmake = 'file(GLOB more more/*.c)\ntarget_sources(hello PRIVATE ${more})\nset(WORD one CACHE STRING "")\n'
    write_project(tmp_path, cmake + 'set_property(SOURCE main.c PROPERTY COMPILE_DEFINITIONS WORD="${WORD}")')
    (tmp_path / "main.c").write_text("#include <stdio.h>\nint main(void) { puts(WORD); }\n")
    assert printed(emulator, build()) == "one"
    (tmp_path / "more").mkdir()
    (tmp_path / "more/new.c").write_text("int added;\n")
    assert build()["application"]["compiled"] == 1
    replace_in(tmp_path / "CMakeLists.txt", "WORD one", "WORD two")
    record = build()
    assert (record["application"]["compiled"], printed(emulator, record)) == (1, "two")


def test_errors_name_their_cause_and_leave_no_bundle(nnship, tmp_path):
    write_project(tmp_path, "find_package(Nowhere REQUIRED)\n")
    assert "CMake Error at CMakeLists.txt:5" in nnship("build", code=3).err
    write_project(tmp_path, 'message(FATAL_ERROR "one\\ntwo\\nthree\\nfour\\nfive\\nthe reason")\n')
    assert nnship("build", "--json", code=3).json["error"]["message"].endswith("five\n  the reason")
    write_project(tmp_path, word='" oops "')
    error = nnship("build", "--json", code=3).json["error"]
    assert "main.c:2:" in error["message"] and "oops" in Path(error["hint"].rpartition(" ")[2]).read_text()
    write_project(tmp_path, "install(FILES main.c DESTINATION /etc)\n")
    assert "installs /etc/main.c, which is outside the release" in nnship("build", code=2).err
    assert not (tmp_path / "dist").exists()


def test_the_audit_covers_the_application(nnship, build, tmp_path):
    uninstalled = "add_library(extra SHARED extra.c)\ntarget_link_libraries(hello -Wl,--no-as-needed extra)\n"
    write_project(tmp_path, uninstalled + "install(PROGRAMS host-tool DESTINATION bin OPTIONAL)\n")
    (tmp_path / "extra.c").write_text("int extra;\n")
    header = bytearray(Path("/bin/true").read_bytes())
    header[18:20] = (243).to_bytes(2, "little")
    (tmp_path / "host-tool").write_bytes(header)
    message = nnship("build", code=5).err
    assert "bin/hello: it needs libextra.so" in message and "`application.provided`" in message
    assert "bin/host-tool: it is built for RISC-V" in message
    (tmp_path / "host-tool").unlink()
    write_settings(tmp_path, provided=["libextra.so"])
    assert not (build()["root"] / "bin/host-tool").exists()


@pytest.mark.full
def test_options_flags_and_build_type_reach_the_compiler(build, emulator, tmp_path):
    options = {"CMAKE_C_FLAGS": "-DWORD=7", "MORE": "a b;$c"}
    write_project(tmp_path, 'file(WRITE ${CMAKE_BINARY_DIR}/more "${MORE}")\n', options=options, build_type="Debug")
    (tmp_path / "main.c").write_text('#include <stdio.h>\nint main(void) { printf("%d", WORD); }\n')
    record = build()
    folder = Path(record["application"]["build_folder"])
    assert (printed(emulator, record), (folder / "more").read_text()) == ("7", "a b;$c")
    commands = (folder / "compile_commands.json").read_text()
    assert "-march=armv8-a" in commands and "-O3" not in commands
    assert b".debug_info" in (record["root"] / "bin/hello").read_bytes()
    write_settings(tmp_path, options={"CMAKE_C_FLAGS": "-DWORD=8"})
    record = build()
    assert printed(emulator, record) == "8"
    assert b".debug_info" not in (record["root"] / "bin/hello").read_bytes()


@pytest.mark.full
@pytest.mark.parametrize("engine_name", ["docker", "host"])
@pytest.mark.parametrize(
    "finding",
    [
        "find_package(PNG REQUIRED)\ntarget_link_libraries(hello PNG::PNG)\n",
        "find_package(PkgConfig)\npkg_check_modules(PNG REQUIRED IMPORTED_TARGET libpng)\n"
        "target_link_libraries(hello PkgConfig::PNG)\n",
    ],
    ids=["cmake", "pkg-config"],
)
def test_debians_libraries_come_along(build, engine, emulator, tmp_path, finding, engine_name):
    if engine_name == "docker" and engine.name != "docker":
        pytest.skip("no container engine answers")
    write_project(tmp_path, finding, packages=["libpng-dev"])
    (tmp_path / "main.c").write_text("#include <png.h>\nint main(void) { puts(png_get_libpng_ver(0)); }\n")
    record = build("--engine", engine_name)
    assert printed(emulator, record).startswith("1.6.")
    assert all((record["root"] / name).is_file() for name in ("lib/libz.so.1", "licenses/debian/zlib1g/copyright"))
    assert not (record["root"] / "lib/libc.so.6").exists()


@pytest.mark.full
def test_an_unknown_package_and_an_empty_install_are_bad_input(nnship, tmp_path):
    write_project(tmp_path, packages=["libstb-dve"])
    assert "correct `application.packages`" in nnship("build", code=2).err
    write_settings(tmp_path)
    (tmp_path / "CMakeLists.txt").write_text("cmake_minimum_required(VERSION 3.16)\nproject(hello C)\n")
    assert "add `install(TARGETS" in nnship("build", code=2).err
