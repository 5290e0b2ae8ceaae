"""Choosing, locking and unpacking an application's wheels, with the real pip and a folder for an index."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from support.wheels import write_python_project, write_requirements, write_wheel

from nnship.boards.catalog import load_profile
from nnship.build.application.requirements import read_requirements
from nnship.build.application.wheels import wheels_for
from nnship.errors import BuildError, InputError
from nnship.files import files_below, sha256_file
from nnship.progress import SILENT

pytestmark = pytest.mark.usefixtures("empty_cache")
ARM = "cp311-cp311-manylinux_2_28_aarch64"


@pytest.fixture(autouse=True)
def no_other_wheels(monkeypatch):
    monkeypatch.delenv("PIP_FIND_LINKS", raising=False)


@pytest.fixture
def resolve(tmp_path, rpi4):
    def run(*lines, board=rpi4):
        return wheels_for(read_requirements(write_requirements(tmp_path, *lines)), board, tmp_path, SILENT)

    return run


def chosen(wheels):
    return {wheel.name: wheel.version for wheel in wheels}


def elf(machine):
    header = bytearray(Path("/bin/true").read_bytes())
    header[18:20] = machine.to_bytes(2, "little")
    return bytes(header)


def test_the_board_decides_the_files_and_the_markers(resolve, rpi4, tmp_path):
    needs = ['gpio; platform_machine == "aarch64"', 'cuda; platform_machine != "aarch64"']
    needs += ['backport; python_version < "3.10"', 'newer; python_full_version >= "3.11"']
    for version, tag in [
        ("1.0", "cp39-cp39-manylinux2014_aarch64"),
        ("1.0", "cp39-cp39-linux_armv7l"),
        ("1.1", ARM),
        ("1.2", "cp311-cp311-manylinux_2_39_aarch64"),
        ("1.3", "cp311-cp311-manylinux_2_28_x86_64"),
        ("1.4", "cp311-cp311-musllinux_1_2_aarch64"),
    ]:
        write_wheel(tmp_path / "wheels", "camera", version, tag, needs)
    for name in ("gpio", "cuda", "backport", "newer"):
        write_wheel(tmp_path / "wheels", name)
    assert chosen(resolve("camera")) == {"camera": "1.1", "gpio": "1.0", "newer": "1.0"}
    older = replace(load_profile("rpi4-32"), python="3.9")
    assert [wheel.file for wheel in resolve("camera", board=older)] == [
        "backport-1.0-py3-none-any.whl",
        "camera-1.0-cp39-cp39-linux_armv7l.whl",
        "cuda-1.0-py3-none-any.whl",
    ]
    assert (tmp_path / "nnship-wheels.lock").read_text().count("requirements:") == 2


def test_the_lock_holds_versions_and_bytes(resolve, tmp_path, empty_cache):
    first = write_wheel(tmp_path / "wheels", "camera")
    write_wheel(tmp_path / "wheels", "extra")
    assert chosen(resolve("camera")) == {"camera": "1.0"}
    lock = (tmp_path / "nnship-wheels.lock").read_text()
    assert f"{first.name}: {sha256_file(first)}" in lock and str(tmp_path) not in lock

    write_wheel(tmp_path / "wheels", "camera", "2.0")
    shutil.rmtree(empty_cache)
    (wheel,) = resolve("# only a comment is new", "camera")
    assert "1.0" in (wheel.folder / "site-packages/camera/__init__.py").read_text()
    assert (tmp_path / "nnship-wheels.lock").read_text() == lock
    assert chosen(resolve("camera", "extra")) == {"camera": "1.0", "extra": "1.0"}
    assert chosen(resolve("camera>1", "extra")) == {"camera": "2.0", "extra": "1.0"}

    write_wheel(tmp_path / "wheels", "extra", files={"extra/more.py": ""})
    shutil.rmtree(empty_cache)
    with pytest.raises(BuildError, match="not the file that was locked"):
        resolve("camera>1", "extra")


def test_the_bundles_numpy_is_preferred_and_not_shipped_twice(resolve, rpi4, tmp_path):
    for version in ("1.26.4", "2.1.0"):
        write_wheel(tmp_path / "wheels", "numpy", version, ARM)
    write_wheel(tmp_path / "wheels", "vision", "1.0", requires=["numpy"])
    write_wheel(tmp_path / "wheels", "vision", "2.0", requires=["numpy>=2"])
    board = rpi4.adjusted(["litert"])
    assert chosen(resolve("vision", board=board)) == {"vision": "1.0"}
    assert chosen(resolve("vision==2.0", board=board)) == {"numpy": "2.1.0", "vision": "2.0"}


def test_a_package_with_no_wheel_is_named_before_anything_is_built(nnship, tmp_path, empty_cache):
    write_python_project(tmp_path, requirements="requirements.txt")
    write_requirements(tmp_path, "camera")
    write_wheel(tmp_path / "wheels", "camera", requires=["gpio"])
    write_wheel(tmp_path / "wheels", "gpio", tag="cp311-cp311-manylinux_2_28_x86_64")
    error = nnship("build", "--json", code=2).json["error"]
    assert "gpio (from camera) has no wheel for rpi4 (Python 3.11, aarch64, glibc 2.36)" in error["message"]
    assert "pip wheel" in error["hint"]
    assert not (empty_cache / "bundles").exists() and not (tmp_path / "nnship-wheels.lock").exists()


def test_a_wheel_is_laid_out_as_an_installer_would(resolve, tmp_path, empty_cache):
    files = {
        "tool-1.0.dist-info/entry_points.txt": "[console_scripts]\nMy-Tool = tool.cli:App.main [extra]\n../up = a:b\n",
        "tool-1.0.data/scripts/old": "#!python\nprint(1)\n",
        "tool-1.0.data/platlib/more.py": "",
        "tool-1.0.data/headers/tool.h": "",
        "tool/arm.so": elf(183),
        "tool/intel.so": elf(62),
    }
    write_wheel(tmp_path / "my wheels", "tool", files=files)
    resolve("my wheels/tool-1.0-py3-none-any.whl")
    shutil.rmtree(empty_cache)  # so it is fetched again, by the lock
    (wheel,) = resolve("my wheels/tool-1.0-py3-none-any.whl")
    names = [str(path.relative_to(wheel.folder)) for path in files_below(wheel.folder) if "dist-info" not in str(path)]
    assert names == [
        "bin/My-Tool",
        "bin/old",
        *(f"site-packages/{it}" for it in ("more.py", "tool/__init__.py", "tool/arm.so")),
    ]
    assert (wheel.folder / "bin/old").read_text() == "#!/usr/bin/env python3\nprint(1)\n"
    assert "from tool.cli import App\nsys.exit(App.main())" in (wheel.folder / "bin/My-Tool").read_text()


def test_a_wheel_cannot_write_outside_its_folder(resolve, tmp_path):
    write_wheel(tmp_path / "wheels", "tool", files={"../../../outside.py": ""})
    with pytest.raises(InputError, match="not a sound wheel"):
        resolve("tool")
    assert not list(tmp_path.rglob("outside.py"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_requirements_as_people_save_them(tmp_path, encoding, newline):
    text = (
        "# für die Kamera, größer als früher\n-r more\\base.txt\n-c pins.txt\n\n  b==2 \\\n  --hash=sha256:00  # why\n"
    )
    (tmp_path / "more").mkdir()
    for name, content in {"requirements.txt": text, "more/base.txt": "a>=1\n", "pins.txt": "c<3"}.items():
        (tmp_path / name).write_bytes(content.replace("\n", newline).encode(encoding))
    found = read_requirements(tmp_path / "requirements.txt")
    assert (found.lines, found.constraints) == (["a>=1", "b==2 --hash=sha256:00"], ["c<3"])


def test_a_pyproject_serves_as_requirements(tmp_path):
    (tmp_path / "pyproject.toml").write_text('[project]\nname = "x"\ndependencies = ["a>=1", "b"]\n')
    assert read_requirements(tmp_path / "pyproject.toml").lines == ["a>=1", "b"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("-e .", "only wheels"),
        ("./lib", "only wheels"),
        ("x @ git+https://me:secret@example.com/x", "only wheels"),
        ("x-1.0.tar.gz", "only wheels"),
        ("none-1-py3-none-any.whl", "there is no file"),
        ("-r requirements.txt", "includes itself"),
        ("-r none.txt", "cannot read"),
    ],
)
def test_what_is_no_wheel_is_refused_with_its_line(tmp_path, line, cause):
    with pytest.raises(InputError, match=cause) as caught:
        read_requirements(write_requirements(tmp_path, line))
    assert "secret" not in caught.value.message
