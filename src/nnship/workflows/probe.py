"""probe: what each device is, and the profile for it."""

import re
from dataclasses import replace
from pathlib import Path

from nnship.boards.catalog import FOLDER
from nnship.boards.cpus import CORES
from nnship.boards.profile import Profile
from nnship.boards.systems import flags_for, is_older, on_system_of
from nnship.config import catalog
from nnship.devices.probe.facts import Facts, read_opencl
from nnship.devices.probe.opencl import OpenCl
from nnship.devices.probe.profiles import best_profile, known_profiles, live_profile, profile_text, stand_in
from nnship.errors import InputError
from nnship.files import write_text
from nnship.paths import expanded
from nnship.plan.plan import make_plan
from nnship.progress import SILENT, Progress
from nnship.results.devices import OpenClReport, ProbeResult
from nnship.workflows.fleet import Session, on_each_device
from nnship.workflows.targets import TargetSelection


def profile_path(name: str) -> Path:
    """The file that `--save NAME` writes: one in board_profiles/ here, unless NAME is a path."""
    if catalog.looks_like_a_path(name):
        path = expanded(name)
        return path if path.suffix.lower() in catalog.SUFFIXES else path.with_name(f"{path.name}.yaml")
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,99}", name, re.ASCII):
        raise InputError(f"--save: '{name}' cannot name a profile", "use letters, digits and dashes")
    return catalog.named_files(Path(FOLDER)).get(name.lower()) or Path(FOLDER, f"{name.lower()}.yaml")


def probe(where: TargetSelection, save: Path | None = None, progress: Progress = SILENT) -> list[ProbeResult]:
    """Reads each device, and finds or makes its profile. With `save`, the profile is written there."""
    entries, known = where.real_devices("probe"), known_profiles()
    if save and len(entries) > 1:
        raise InputError("--save writes the profile of one device", "give --device once")

    def work(session: Session) -> list[ProbeResult]:
        name, facts = session.entry.name, session.facts
        live, opencl = live_profile(name, facts), read_opencl(session.device, facts)
        if opencl.state == "usable":
            live = replace(live, backends=("GpuAcc", *live.backends))
        match, text = best_profile(live, known), profile_text(live)
        if save and save.exists() and save.read_bytes() != text.encode():
            raise InputError(f"{save} exists, and differs from what {name} is", "remove it, or --save another name")
        if save:
            write_text(save, text)
        unlike = match and (is_older(live, match) or len({live.python, match.python} - {""}) > 1)
        obstacle = _obstacle(replace(on_system_of(match, live) if match and unlike else match or live, name=name))
        warnings = [*_unknown_core_warnings(facts), *opencl.warnings]
        if match and unlike:
            warnings.append(f"{match.name} is for {match.os}; to build without --device, add {flags_for(live)}")
        if obstacle:
            warnings.append(obstacle)
        result: ProbeResult = {
            "device": name,
            "model": facts.model,
            "emulated": facts.emulated,
            "clusters": tuple(
                {"core": each.core, "cpus": each.cpus, "max_mhz": each.max_mhz} for each in facts.clusters
            ),
            "features": facts.features,
            "abi": facts.abi,
            "libc": facts.libc,
            "glibc": facts.glibc,
            "libstdcxx": facts.libstdcxx,
            "python": facts.python,
            "page_size": facts.page_size,
            "memory_mb": facts.memory_mb,
            "os": facts.os,
            "kernel": facts.kernel,
            "prefix": facts.prefix,
            "free_bytes": facts.free_bytes,
            "mount_point": facts.mount_point,
            "mount_type": facts.mount_type,
            "mount_options": facts.mount_options,
            "android_api": facts.android_api,
            "opencl": _opencl_report(opencl),
            "match": match.name if match else None,
            "profile": text,
            "saved": str(save) if save else None,
            "buildable": obstacle is None,
            "warnings": warnings,
        }
        return [result]

    return on_each_device(entries, where.fleet, work, progress)


def _opencl_report(opencl: OpenCl) -> OpenClReport:
    return {
        "state": opencl.state,
        "problems": tuple({"cause": each.cause, "message": each.message} for each in opencl.problems),
        "driver": opencl.driver,
    }


def _obstacle(board: Profile) -> str | None:
    """Why nothing can be built for a board, if that is so."""
    try:
        make_plan(board)
    except InputError as error:
        return f"{error.message}; {error.hint}"
    return None


def _unknown_core_warnings(facts: Facts) -> list[str]:
    unknown = dict.fromkeys(cluster.core for cluster in facts.clusters if cluster.core not in CORES)
    return [f"the core {core} is unknown, so the profile has {stand_in(facts)} in its place" for core in unknown]
