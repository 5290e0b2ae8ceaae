"""The files that an application adds to its bundle."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from nnship.audit.policy import SYSTEM_LIBRARIES
from nnship.build.application.libraries import LICENSES, DebianPackage, library_folders, owners_in
from nnship.build.application.loading import loading_of, relocated
from nnship.build.application.settings import BUILTIN, Application
from nnship.bundle.application import Payload
from nnship.errors import InputError
from nnship.files import files_below
from nnship.models.table import FORMAT_SPECS
from nnship.progress import Progress

MOST_FILES = 20_000
_LFS_POINTER = b"version https://git-lfs"


def data_files(application: Application) -> Payload:
    """The application's models, in models/ under their own names, and its other files, which keep their paths."""
    found: dict[str, Path | bytes] = {}
    places = [(f"models/{path.name}", path, "models") for path in application.models if path != Path(BUILTIN)]
    for place, path, setting in [*places, *((str(path), path, "files") for path in application.files)]:
        for name, file in files_of(application.folder / path, place, f"`application.{setting}`"):
            if found.setdefault(name, file) != file:
                raise InputError(
                    f"{found[name]!s} and {file} would both be {name} in the release", "rename one of them"
                )
    if Path(BUILTIN) in application.models:
        from nnship.models.tflite.builtin import builtin_models

        found = {f"models/{model.name}.tflite": model.data for model in builtin_models()} | found
    return found


def with_models_converted(application: Application, files: Payload, progress: Progress) -> Payload:
    """The same files, with a TF Lite copy in place of each .onnx model. Each copy has been judged."""
    from nnship.conversion.judging import SECONDS, converted_vectors
    from nnship.evaluation.spec import ModelSpec
    from nnship.evaluation.vectors import make_vectors

    settings = {entry["path"].resolve(): entry for entry in application.model_settings}
    kept, copies = dict(files), {}
    for name, file in files.items():
        if isinstance(file, Path) and (new_name := converted_name(name)):
            spec = ModelSpec(**settings.get(file, {"path": file}))
            copies[new_name] = converted_vectors(make_vectors(spec), SECONDS, progress).model.data
            del kept[name]
    for twice in sorted(kept.keys() & copies.keys()):
        raise InputError(f"`application.convert` would make a second {twice}", "rename one of the two models")
    return kept | copies


def converted_name(name: str) -> str | None:
    """The name in the release that `application.convert` gives this one, if it is an ONNX model's."""
    is_onnx = name.startswith("models/") and name.lower().endswith(FORMAT_SPECS["onnx"].suffix)
    return str(Path(name).with_suffix(FORMAT_SPECS["tflite"].suffix)) if is_onnx else None


def joined(name: str, *parts: Payload) -> Payload:
    found: dict[str, Path | bytes] = {}
    for part in parts:
        if twice := sorted(each for each in found.keys() & part.keys() if found[each] != part[each]):
            raise InputError(f"{name} brings {twice[0]} twice", "ship it by install() or by nnship.yaml, not by both")
        found |= part
    return found


def files_in(folder: Path) -> dict[str, Path]:
    return {str(path.relative_to(folder)): path for path in files_below(folder)}


@dataclass(frozen=True)
class DebianShare:
    """What an application takes from Debian's packages."""

    files: Payload = field(default_factory=dict)  # libraries and licences
    packages: dict[DebianPackage, list[str]] = field(default_factory=dict)  # each with its libraries that are shipped

    @property
    def libraries(self) -> list[str]:
        return sorted(name for names in self.packages.values() for name in names)


def debian_share(
    loaders: Iterable[Path], packages: Path, present: Collection[str], read: Iterable[str] = ()
) -> DebianShare:
    """The libraries that `loaders` load from the unpacked `packages`, beyond those that are `present`.

    A package is also in use if the build has `read` one of its headers or static libraries.
    """
    owners, folders, files = owners_in(packages), library_folders(packages), dict[str, Path | bytes]()
    compiled_in = (
        Path(name).resolve() for name in read if name.startswith(str(packages)) and ".so" not in Path(name).name
    )
    in_use: dict[DebianPackage, list[str]] = {
        owners[path]: [] for path in compiled_in if path in owners and path.is_file()
    }
    loaders = list(loaders)
    known, pending = {*SYSTEM_LIBRARIES, *present, *(path.name for path in loaders)}, list(map(loading_of, loaders))
    while pending:
        loading = pending.pop()
        searched = [*(packages / folder.lstrip("/") for folder in loading.folders), *folders]
        for name in sorted(set(loading.needed) - known):
            if library := next(((folder / name).resolve() for folder in searched if (folder / name).is_file()), None):
                known.add(name)
                pending.append(loading_of(library))
                files[f"lib/{name}"] = relocated(library, pending[-1])
                in_use.setdefault(owners[library], []).append(name)
    everything = sorted(set(owners.values()))
    for package in in_use:
        # Some leave their copyright file to another package of the same source.
        names = [package.name, *(other.name for other in everything if other.source == package.source)]
        if licence := next((it for name in names if (it := packages / LICENSES / name / "copyright").is_file()), None):
            files[f"licenses/debian/{package.name}/copyright"] = licence.resolve()
    return DebianShare(files, {package: sorted(in_use[package]) for package in sorted(in_use)})


def files_of(
    path: Path, place: str, setting: str, is_left_out: Callable[[Path], bool] = lambda path: path.name == ".git"
) -> Iterator[tuple[str, Path]]:
    """Each file at `path` with its name in the bundle. Links are followed, since the board lacks their targets."""
    files = [] if path.is_dir() else [path]
    for parent, folders, names in os.walk(path, followlinks=True):
        folders[:] = [name for name in folders if not is_left_out(Path(parent, name))]
        files += [Path(parent, name) for name in names if not is_left_out(Path(parent, name))]
        if len(files) > MOST_FILES:
            raise InputError(f"{setting}: {path} holds over {MOST_FILES:,} files", "name only what the board needs")
    if not files:
        raise InputError(f"{setting}: {path} is empty", "put the files there, or take it out of nnship.yaml")
    for file in files:
        if not file.is_file():
            raise InputError(f"{setting}: there is no file {file}", "put it there, or correct nnship.yaml")
        with file.open("rb") as opened:
            if opened.read(len(_LFS_POINTER)) == _LFS_POINTER:
                raise InputError(f"{file} is a Git LFS pointer, not the file itself", "run `git lfs pull`")
        yield str(place / file.relative_to(path)), file.resolve()
