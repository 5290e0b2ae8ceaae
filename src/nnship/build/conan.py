"""Conan's command line, in a home of our own. The caller holds the build lock."""

import json
import os
import sys
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from nnship import paths
from nnship.abi import Abi
from nnship.boards.profile import ANDROID
from nnship.build import sources
from nnship.build.compile import diagnose, object_cache
from nnship.build.remote import NAME as REMOTE
from nnship.build.remote import Remote
from nnship.cache import Area
from nnship.engines.engine import OnLine
from nnship.engines.local import run_locally
from nnship.errors import BuildError, disk_full
from nnship.files import write_text
from nnship.plan.choice import values
from nnship.plan.fingerprints.closure import recipe_key
from nnship.plan.plan import ROOT_RECIPE, Plan

# Conan leaves compiler flags, the toolchain and what a recipe imports out of a package's id unless it is told.
_IN_PACKAGE_ID = (
    "toolchain",
    "compiler_flags",
    "linker_flags",
    "batch",
    "code",
    "options",
    "package_flags",
    "sources",
)
_GLOBAL_CONF = f"""\
core:non_interactive=True
core.net.http:timeout=(10, 120)
core.net.http:max_retries=1
core.download:retry=1
core.download:retry_wait=1
core.upload:retry=1
core.upload:retry_wait=1
core.package_id:default_non_embed_mode=full_mode
core.package_id:default_unknown_mode=full_mode
tools.info.package_id:confs={[f"user.nnship:{name}$" for name in _IN_PACKAGE_ID]}
"""
# Conan takes a recipe's revision from the exported file, just after this hook. Other releases of nnship share the home.
_HOOK = """\
def post_export(conanfile):
    if hasattr(conanfile, "drop_prose"):
        conanfile.drop_prose()
"""


class ConanError(BuildError):
    """A Conan command failed, and `cause` is the first error that it printed."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"Conan failed: {cause}", "`clean` resets Conan's cache and keeps the compiled objects")
        self.cause = cause


def profile_text(plan: Plan, unhashed: Mapping[str, object]) -> str:
    """A plan as a Conan profile. What `unhashed` holds reaches the recipes, but not a package's id."""

    def conf(name: str, value: object, package: str = "") -> str:
        # Conan evaluates values as Python and renders the file with Jinja, so they travel as escaped JSON.
        escaped = "".join(c if c.isalnum() or c in ' "[],:=./-_+' else f"\\U{ord(c):08x}" for c in json.dumps(value))
        return f"{package and f'{package}/*:'}user.nnship:{name}={{'json': '{escaped}'}}"

    shared = {
        "toolchain": plan.toolchain.key,
        "whole_toolchain": asdict(plan.toolchain),
        "backends": plan.board.extra_backends,
        "compiler_flags": values(plan.compiler_flags),
        "linker_flags": values(plan.linker_flags),
        "batch": plan.batch,
        "versions": {package.name: package.version for package in plan.packages},
        "source_folders": {source.name: str(sources.source_folder(source)) for source in plan.sources},
        "plugins": dict(zip(plan.board.plugin_names, plan.board.plugins, strict=True)),
        **unhashed,
    }
    lines = ["[settings]", *_settings(plan), "[conf]", *(conf(name, value) for name, value in shared.items())]
    for package in plan.packages:
        lines.append(conf("code", recipe_key(package.recipe), package.name))
        lines.append(conf("options", values(package.options), package.name))
        lines.append(conf("package_flags", values(package.compiler_flags), package.name))
        lines.append(conf("sources", {source.name: source.key for source in package.sources}, package.name))
    return "\n".join(lines) + "\n"


def _settings(plan: Plan) -> list[str]:
    system = ["os=Linux", "compiler=gcc", "compiler.libcxx=libstdc++11"]
    if plan.board.abi == ANDROID:
        system = [
            "os=Android",
            f"os.api_level={plan.board.android_api}",
            "compiler=clang",
            "compiler.libcxx=c++_shared",
        ]
    return [
        *system,
        f"compiler.version={plan.toolchain.gcc}",
        f"arch={Abi(plan.board.abi).spec.conan_arch}",
        f"build_type={plan.board.build_type.capitalize()}",
    ]


class Conan:
    """The Conan commands that a build needs."""

    def __init__(
        self, on_line: OnLine, remote: Remote | None = None, objects: object_cache.ObjectCache | None = None
    ) -> None:
        self._on_line, self._remote, self._objects = on_line, remote, objects
        self._home = Area.CONAN.path()
        write_text(self._home / "global.conf", _GLOBAL_CONF)
        write_text(self._home / "extensions" / "hooks" / "hook_nnship.py", _HOOK)
        remotes = [{"name": REMOTE, "url": remote.url, "verify_ssl": True}] if remote else []
        write_text(self._home / "remotes.json", json.dumps({"remotes": remotes}))
        # The nearest .conanrc wins over CONAN_HOME, so ours must be the nearest.
        write_text(self._home / ".conanrc", "conan_home=./\n")

    def export(self, plan: Plan) -> None:
        for package in plan.packages:
            self._call("export", str(package.recipe), "--version", package.version)

    def missing(self, plan: Plan) -> list[str]:
        """The packages that would have to be compiled, in build order."""
        return self._with_status(plan, "Build", "--no-remote")

    def pull(self, plan: Plan) -> list[str]:
        """Downloads the packages that the remote has and we lack, and names them."""
        found = self._with_status(plan, "Download", "--remote", REMOTE)
        if found:
            self._call("download", "--list", self._package_list("download"), "--remote", REMOTE)
        return found

    def push(self, plan: Plan) -> list[str]:
        """Uploads the packages that we have, unless the remote has the same, and names them."""
        found = self._with_status(plan, "Cache", "--no-remote")
        self._call("upload", "--list", self._package_list("cache"), "--remote", REMOTE, "--confirm", "--check")
        return found

    def install(self, plan: Plan, output: Path, unhashed: Mapping[str, object]) -> None:
        self._graph(plan, unhashed, "install", "--no-remote", "--output-folder", str(output))

    def drop_build_folders(self) -> None:
        self._call("cache", "clean", "*", "--source", "--build", "--temp")

    def drop_damaged(self) -> list[str]:
        """Removes each recipe and package that differs from its manifest, and names them."""
        listed = self._home / "damaged.json"
        listed.unlink(missing_ok=True)
        try:
            self._call("cache", "check-integrity", "*", "--format", "json", "--out-file", str(listed))
        except ConanError:
            if not listed.exists():
                raise
            self._call("remove", "--list", str(listed), "--confirm")
        return sorted({name.partition("/")[0] for name in json.loads(listed.read_text())["Local Cache"]})

    def _with_status(self, plan: Plan, status: str, *where: str) -> list[str]:
        nodes = json.loads(self._graph(plan, {}, "graph", "info", *where).read_text())["graph"]["nodes"].values()
        found = {node["name"] for node in nodes if node["binary"] == status}
        return [package.name for package in plan.packages if package.name in found]

    def _package_list(self, status: str) -> str:
        """The path of a list of the latest graph's packages that have this status."""
        listed = self._home / "packages.json"
        selection = ("--graph", str(self._home / "graph.json"), "--graph-binaries", status)
        self._call("list", *selection, "--format", "json", "--out-file", str(listed))
        packages = json.loads(listed.read_text())["Local Cache"]
        # Conan takes a list only for the place that it says it is of.
        write_text(listed, json.dumps({REMOTE if status == "download" else "Local Cache": packages}))
        return str(listed)

    def _graph(self, plan: Plan, unhashed: Mapping[str, object], *command: str) -> Path:
        """Runs a command on the plan's graph, and gives the file that describes the graph."""
        profile, result = self._home / "profiles" / "nnship", self._home / "graph.json"
        write_text(profile, profile_text(plan, unhashed))
        self._call(
            *command,
            str(ROOT_RECIPE),
            *("--profile:all", str(profile), "--build", "missing"),
            *("--format", "json", "--out-file", str(result)),
        )
        return result

    def _call(self, *arguments: str) -> None:
        self._on_line(f"$ conan {' '.join(arguments)}")
        environment = {name: value for name, value in os.environ.items() if not name.startswith("CONAN_")}
        environment |= {"CONAN_HOME": str(self._home), "NNSHIP_CACHE": str(paths.cache()), "NO_COLOR": "1"}
        environment[object_cache.SETTING] = self._objects.address if self._objects else ""
        if self._remote and self._remote.user:
            environment |= {"CONAN_LOGIN_USERNAME": self._remote.user, "CONAN_PASSWORD": self._remote.password}
        argv = [sys.executable, "-P", "-m", "conans.conan", *arguments]
        finished = run_locally(argv, self._home, environment, self._on_line)
        if finished.code and diagnose.disk_was_full(finished.lines):
            raise disk_full(paths.cache())
        if finished.code:
            raise ConanError(diagnose.first_error(finished.lines))
