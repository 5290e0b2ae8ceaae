"""Small wheels in a folder, which stands for an index, and projects in Python."""

import json
import zipfile


def write_wheel(folder, name, version="1.0", tag="py3-none-any", requires=(), files=None, metadata=""):
    folder.mkdir(parents=True, exist_ok=True)
    about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{metadata}"
    contents = {
        f"{name}/__init__.py": f"TAG = {tag!r}\nVERSION = {version!r}\n",
        f"{name}-{version}.dist-info/METADATA": about + "".join(f"Requires-Dist: {each}\n" for each in requires),
        f"{name}-{version}.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
        f"{name}-{version}.dist-info/RECORD": "",
    }
    with zipfile.ZipFile(path := folder / f"{name}-{version}-{tag}.whl", "w") as wheel:
        for inner, data in (contents | (files or {})).items():
            wheel.writestr(zipfile.ZipInfo(inner), data)
    return path


def write_requirements(project, *lines):
    (project / "wheels").mkdir(parents=True, exist_ok=True)
    (project / "requirements.txt").write_text("\n".join(["--no-index", "--find-links wheels", *lines]) + "\n")
    return project / "requirements.txt"


def write_python_project(folder, code="print('one')\n", **application):
    """It needs no component, so the tests' own bundle serves."""
    (folder / "app").mkdir(parents=True, exist_ok=True)
    (folder / "app/main.py").write_text(code)
    application = {"name": "hello", "python": "app", "runtime": "none", "health": "true"} | application
    (folder / "nnship.yaml").write_text(json.dumps({"schema": 1, "boards": ["rpi4"], "application": application}))
    return folder
