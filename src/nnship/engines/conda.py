"""Installing conda-forge's packages, with no conda on the host."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path

from nnship.boards.profile import Profile
from nnship.cache import scratch
from nnship.debian.mirror import without_passwords
from nnship.errors import BuildError, disk_full
from nnship.fetch import gathered

SETTING = "NNSHIP_CONDA_CHANNEL"
_CONNECT_SECONDS, _MOST_BYTES = 15, 2**31


def install(
    specs: Sequence[str], folder: Path, final: Path, board: Profile | None = None, without: Sequence[str] = ()
) -> None:
    """Fills `folder` for use at `final`, by this host or else by `board`.

    Each file is checked against the channel's index, and no script is run. `without` has the starts of the names of
    dependencies to leave out.
    """
    import rattler
    from rattler.index import index_fs

    from nnship.fetch.http import Downloader

    platform = rattler.Subdir(board.abi.spec.conda_platform) if board else rattler.Subdir.current()
    present: Sequence[rattler.VirtualPackage | rattler.GenericVirtualPackage] = rattler.VirtualPackage.detect()
    if board:
        glibc = (rattler.PackageName("__glibc"), rattler.Version(board.glibc), rattler.BuildString("0"))
        present = [rattler.GenericVirtualPackage(*glibc)]

    async def solve_and_install(cache: Path) -> None:
        records = await rattler.solve(
            [local.as_uri() if (local := gathered.part(gathered.CONDA)) else os.environ.get(SETTING) or "conda-forge"],
            specs,
            gateway=rattler.Gateway(cache / "index"),
            platforms=[platform, "noarch"],
            virtual_packages=present,
        )
        if filled := gathered.being_filled():
            channel = filled / gathered.CONDA
            for record in records:
                (channel / record.subdir).mkdir(parents=True, exist_ok=True)
                Downloader(_CONNECT_SECONDS, _MOST_BYTES).save(record.url, channel / record.subdir / record.file_name)
            for subdir in {str(platform), "noarch"}:
                (channel / subdir).mkdir(exist_ok=True)
            await index_fs(channel)
        await rattler.install(
            [record for record in records if not record.name.normalized.startswith(tuple(without))],
            folder,
            cache_dir=cache / "packages",
            platform=platform,
            execute_link_scripts=False,
            show_progress=False,
            alternative_target_prefix=final,
        )

    with scratch() as cache:
        try:
            asyncio.run(solve_and_install(cache))
        except Exception as error:  # rattler's errors have no common base
            if "No space left" in str(error):
                raise disk_full(folder.parent) from None
            raise BuildError(
                f"cannot install {', '.join(specs)}: {without_passwords(' '.join(str(error).split()))[:400]}",
                f"check the network, or set {SETTING} to a mirror of conda-forge; then run this again",
            ) from None
