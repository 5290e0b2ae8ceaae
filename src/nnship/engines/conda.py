"""Installing conda-forge's packages, with no conda on the host."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path

from nnship.debian.mirror import without_passwords
from nnship.engines.packages import scratch
from nnship.errors import BuildError, disk_full

SETTING = "NNSHIP_CONDA_CHANNEL"


def install(specs: Sequence[str], folder: Path, final: Path) -> None:
    """Fills `folder` for use at `final`. Each file is checked against the channel's index, and no script is run."""
    import rattler

    async def solve_and_install(cache: Path) -> None:
        records = await rattler.solve(
            [os.environ.get(SETTING) or "conda-forge"],
            specs,
            gateway=rattler.Gateway(cache / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records,
            folder,
            cache_dir=cache / "packages",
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
