"""From a plan to a folder of built files, compiling only what is missing."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from nnship.build import sources
from nnship.build.compile.object_cache import ObjectCache
from nnship.build.conan import Conan, ConanError
from nnship.build.keys import built_folder
from nnship.build.remote import PASSWORD, USER, Remote
from nnship.build.side_by_side import side_by_side
from nnship.build.watch import Compiled, Watcher
from nnship.cache import PACKAGE_CACHE_LOCK, Area, cached_folder, locked
from nnship.engines import containers
from nnship.engines.capacity import jobs_for
from nnship.engines.choose import choose_engine
from nnship.errors import BuildError
from nnship.plan.plan import Plan
from nnship.progress import Progress
from nnship.seals import any_damage

_LOGS_KEPT = 20


@dataclass(frozen=True)
class Built:
    """A plan's built files, and what it took to get them."""

    folder: Path  # holds files/, and debug/ when there are symbols
    engine: str | None = None  # None when nothing had to be compiled
    compiled: tuple[Compiled, ...] = ()
    log: Path | None = None
    pulled: tuple[str, ...] = ()  # the packages that came from the remote


def build_packages(
    plan: Plan,
    progress: Progress,
    engine: str = "auto",
    jobs: int = 0,
    local_sources: Path | None = None,
    remote: Remote | None = None,
    object_cache: ObjectCache | None = None,
    meanwhile: Callable[[], object] = lambda: None,
) -> Built:
    """`meanwhile` runs beside the set-up of the toolchain and the sources, if anything has to be compiled."""
    folder = built_folder(plan)
    built = Built(folder)
    if object_cache and plan.toolchain.suite == "bullseye":
        progress.note(f"warning: Debian 11's ccache has no remote storage, so {object_cache.shown} is not used")
        object_cache = None

    def fill(output: Path) -> None:
        nonlocal built
        with _conan(plan, progress, remote, object_cache) as (conan, watcher):
            with progress.step("Resolving the packages"):
                conan.drop_build_folders()
                if damaged := conan.drop_damaged():
                    progress.note(f"warning: Conan's copy of {', '.join(damaged)} is damaged, and is made again")
                conan.export(plan)
                pulled = _pull(plan, conan, remote, progress) if remote else ()
                watcher.to_build = conan.missing(plan)
            used = _install(plan, output, conan, watcher, engine, jobs, local_sources, meanwhile)
        built = Built(folder, used, tuple(watcher.compiled), Path(watcher.log.name), pulled)

    cached_folder(folder, fill, progress, any_damage)
    return built


def push_packages(plan: Plan, remote: Remote, progress: Progress) -> list[str]:
    with _conan(plan, progress, remote) as (conan, _), progress.step(f"Pushing the packages to {remote.url}"):
        # Another plan may have left other revisions of the recipes as the latest.
        conan.export(plan)
        if absent := conan.missing(plan):
            raise BuildError(f"Conan's cache has lost {', '.join(absent)}", "run `clean`, then this again")
        try:
            return conan.push(plan)
        except BuildError as error:
            hint = f"check the address, and that {USER} and {PASSWORD} name an account that may write there"
            raise BuildError(f"cannot push to {remote.url}: {_first_line(error)}", hint) from None


@contextmanager
def _conan(
    plan: Plan, progress: Progress, remote: Remote | None, objects: ObjectCache | None = None
) -> Iterator[tuple[Conan, Watcher]]:
    log = _new_log(plan)
    with locked(PACKAGE_CACHE_LOCK, progress), log.open("w", buffering=1) as file:
        watcher = Watcher(file, progress)
        try:
            yield Conan(watcher.read, remote, objects), watcher
        except BuildError as error:
            cause = watcher.error or error
            raise BuildError(cause.message, f"{cause.hint}\nthe full log is {log}") from None


def _pull(plan: Plan, conan: Conan, remote: Remote, progress: Progress) -> tuple[str, ...]:
    """Downloads what the remote has, and names it. A remote that is down does not stop the build."""
    try:
        pulled = conan.pull(plan)
    except BuildError as error:
        progress.note(f"warning: cannot pull from {remote.url}, so what is missing is built here: {_first_line(error)}")
        return ()
    progress.note(f"Pulled {', '.join(pulled) or 'nothing'} from {remote.url}")
    return tuple(pulled)


def _first_line(error: BuildError) -> str:
    cause = error.cause.removeprefix("ERROR: ") if isinstance(error, ConanError) else error.message
    return cause.partition("\n")[0][:300]


def _install(
    plan: Plan,
    output: Path,
    conan: Conan,
    watcher: Watcher,
    wanted: str,
    jobs: int,
    local: Path | None,
    meanwhile: Callable[[], object],
) -> str | None:
    progress = watcher.progress
    if not watcher.to_build:
        conan.install(plan, output, {})
        return None
    engine = choose_engine(plan.toolchain, wanted)
    why = containers.why_none() if engine.name == "host" else "it answers"
    progress.note(f"Engine: {engine.name} ({why if wanted == 'auto' else 'as asked'})")
    needed = [source for package in plan.packages if package.name in watcher.to_build for source in package.sources]
    fetches = [partial(sources.fetch, each, plan.toolchain.suite, progress, local) for each in dict.fromkeys(needed)]
    side_by_side([meanwhile, *fetches, partial(engine.prepare, progress)])
    jobs = jobs or jobs_for(engine.capacity())
    progress.note(f"Log: {watcher.log.name}")
    with progress.step(f"Compiling {', '.join(watcher.to_build)} with {jobs} {'jobs' if jobs > 1 else 'job'}"):
        conan.install(plan, output, {"engine": engine.name, "jobs": jobs})
        conan.drop_build_folders()
    return engine.name


def _new_log(plan: Plan) -> Path:
    folder = Area.LOGS.path()
    folder.mkdir(parents=True, exist_ok=True)
    for old in sorted(folder.glob("*.log"))[:-_LOGS_KEPT]:
        old.unlink(missing_ok=True)
    return folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{plan.build_key}.log"
