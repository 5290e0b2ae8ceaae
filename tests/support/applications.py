"""Users' projects, outside the repository."""

import json
import shutil

from support.cli import ROOT

_CMAKE = "cmake_minimum_required(VERSION 3.16)\nproject(hello C)\n"


def copy_example(folder, name="classifier"):
    shutil.copytree(ROOT / "examples" / name, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("dist"))
    return folder


def write_project(folder, cmake="", word="one", **application):
    """A C program that prints `word`, and so compiles in no time."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "CMakeLists.txt").write_text(f"{_CMAKE}add_executable(hello main.c)\ninstall(TARGETS hello)\n{cmake}")
    write_main(folder, word)
    write_settings(folder, **application)
    return folder


def write_main(folder, word):
    (folder / "main.c").write_text(f'#include <stdio.h>\nint main(void) {{ puts("{word}"); }}\n')


def write_settings(folder, **application):
    application = {"name": "hello", "health": "hello"} | application
    (folder / "nnship.yaml").write_text(json.dumps({"schema": 1, "boards": ["rpi4"], "application": application}))


def replace_in(path, old, new):
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))
